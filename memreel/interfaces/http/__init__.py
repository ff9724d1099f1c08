"""memreel over HTTP. It needs the `server` extra."""

from memreel.interfaces.http.access import Token, read_tokens
from memreel.interfaces.http.app import create_app
from memreel.interfaces.http.server import serve

__all__ = ["Token", "create_app", "read_tokens", "serve"]
