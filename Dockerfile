# hnswlib has no wheels, so the packages are built where there is a compiler.
FROM python:3.12 AS build
RUN python -m venv /opt/memreel
ENV PATH=/opt/memreel/bin:$PATH PIP_NO_CACHE_DIR=1
# Built for any CPU, and not for the one that happens to build the image.
ENV HNSWLIB_NO_NATIVE=1
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY memreel memreel
RUN pip install ".[server]"

FROM python:3.12-slim
RUN useradd --create-home --uid 1000 memreel \
    && install --directory --owner memreel /home/memreel/.cache \
        /home/memreel/.cache/memreel /home/memreel/.cache/huggingface
COPY --from=build /opt/memreel /opt/memreel
ENV PATH=/opt/memreel/bin:$PATH
USER memreel
WORKDIR /home/memreel
EXPOSE 8700
ENTRYPOINT ["memreel"]
CMD ["--help"]
