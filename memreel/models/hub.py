"""Finding a model's files, and loading them once for the whole process."""

import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from memreel.diagnostics import logger
from memreel.errors import MemreelError, ModelFailed, ModelUnavailable
from memreel.forking import PerProcess, delaying_fork
from memreel.models import runtime, telemetry

P = ParamSpec("P")
T = TypeVar("T")

COMMITS = {
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank": (
        "5f0c82792b7ea14c6484e015b6a072009496b7f2"
    ),
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}
"""The presets' models are pinned, or a new upload would change what stored vectors mean."""
BERT_FILES = ("config.json", "tokenizer.json", "model.safetensors")

telemetry.switch_off()


def shared(load: Callable[P, T]) -> Callable[P, T]:
    """Like `functools.cache`, but threads that ask together wait for one load, and a forked child
    loads its own."""
    loaded: dict[Hashable, PerProcess[T]] = {}

    @wraps(load)
    def once(*args: P.args, **kwargs: P.kwargs) -> T:
        key = (args, tuple(kwargs.items()))
        if key not in loaded:
            loaded.setdefault(key, PerProcess(partial(delaying_fork()(load), *args, **kwargs)))
        return loaded[key].get()

    return once


def require(package: str, *, extra: str, purpose: str) -> None:
    if not find_spec(package):
        raise ModelUnavailable(f"{purpose} needs the {package} package; install memreel[{extra}]")


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Whatever a library raises while it fetches or reads `model` becomes `ModelUnavailable`."""
    try:
        with delaying_fork():
            yield
    except MemreelError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise ModelUnavailable(
            f"cannot load the model {model} ({cause or type(error).__name__}); check its name "
            "and the connection to the model hub, or name a local folder that holds it"
        ) from error


@contextmanager
def running(model: str) -> Iterator[None]:
    """A failed call becomes `ModelFailed`, without the library's words: they may quote a user."""
    try:
        with delaying_fork():
            yield
    except MemreelError:
        raise
    except Exception as error:
        raise ModelFailed(f"the model {model} raised {type(error).__name__}") from error


def fetch(model: str, filename: str) -> Path:
    """One file of a local folder or a hub repository. A cached file needs no network."""
    with loading(model):
        if (folder := Path(model).expanduser()).is_dir():
            return (folder / filename).resolve(strict=True)
        if cached := held(model, filename):
            return cached
        from huggingface_hub import hf_hub_download

        logger.info("downloading", model=model, file=filename)
        return Path(hf_hub_download(model, filename, revision=COMMITS.get(model)))


def held(model: str, filename: str) -> Path | None:
    """Where the file is on this machine, if it is. Nothing is downloaded."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder / filename if (folder / filename).is_file() else None
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(model, filename, revision=COMMITS.get(model))
    return Path(cached) if isinstance(cached, str) else None


def revision(model: str, filename: str = "config.json") -> str:
    """`name@commit`, by where `filename` is cached. A local folder has only its name."""
    if Path(model).expanduser().is_dir():
        return model
    snapshot = fetch(model, filename).parents[filename.count("/")]
    return f"{model}@{snapshot.name[:8]}"


def pretrained(load: Callable[..., T], model: str, **options: Any) -> T:
    """Call a `from_pretrained` on the cache alone, and on the hub only if that is not enough."""
    options = {"revision": COMMITS.get(model)} | options
    with loading(model):
        try:
            return load(os.fspath(Path(model).expanduser()), local_files_only=True, **options)
        except OSError:
            return load(model, **options)


def tokenizer(model: str) -> Any:
    """A `tokenizers.Tokenizer` that neither pads nor truncates, and reads "[SEP]" as text."""
    from tokenizers import Tokenizer

    with loading(model):
        loaded = Tokenizer.from_file(str(fetch(model, "tokenizer.json")))
    loaded.no_padding()
    loaded.no_truncation()
    loaded.encode_special_tokens = True
    return loaded


def onnx_session(model: str, filename: str, *, threads: int = 0) -> Any:
    """A session for one of the model's files. With 0 threads it takes one for each core."""
    with loading(model):
        return runtime.session(str(fetch(model, filename)), threads=threads)
