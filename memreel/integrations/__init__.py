"""memreel inside agent frameworks. Each module imports only its own framework."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around a framework's imports, so that a missing or an older one says what to install."""
    try:
        yield
    except ImportError as error:
        remedy = f"this adapter needs the {extra} extra: pip install 'memreel[{extra}]'"
        raise type(error)(f"{error}; {remedy}", name=error.name) from error
