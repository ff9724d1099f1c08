"""Who may do what: bearer tokens, and the file that lists them."""

import tomllib
from collections.abc import Collection, Iterable
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from memreel.errors import InvalidInput, explain
from memreel.events.base import Frozen
from memreel.runtime.rights import Rights

MIN_TOKEN_CHARACTERS = 16


class Caller(Rights):
    """The rights behind a request. The store that a route is given keeps to them."""

    def arguments(self, request: BaseModel, *, without: Collection[str] = ()) -> dict[str, Any]:
        """A request's fields as a verb's arguments. Another's stream is refused before any work."""
        fields = {name: value for name, value in request if name not in without}
        if user_id := fields.get("user_id"):
            self.readable(user_id)
        return fields


class Token(Caller):
    """A bearer token, and what it allows."""

    token: SecretStr

    @field_validator("token")
    @classmethod
    def _usable(cls, token: SecretStr) -> SecretStr:
        secret = token.get_secret_value().strip()
        if len(secret) < MIN_TOKEN_CHARACTERS or not all("!" <= c <= "~" for c in secret):
            raise ValueError(
                f"must be at least {MIN_TOKEN_CHARACTERS} ASCII characters without a space; "
                "`openssl rand -hex 24` makes one"
            )
        return SecretStr(secret)


class _TokenFile(Frozen):
    model_config = ConfigDict(extra="forbid")

    tokens: list[Token] = Field(min_length=1)


def read_tokens(path: Path) -> list[Token]:
    """The `[[tokens]]` tables of a TOML file."""
    try:
        return _TokenFile.model_validate(tomllib.loads(path.read_text("utf-8-sig"))).tokens
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except ValidationError as error:
        raise InvalidInput(f"{path}: {explain(error)}") from None
    except ValueError as error:
        raise InvalidInput(f"{path} is not TOML in UTF-8: {error}") from None


class Keyring:
    """Tokens are looked up by digest, so the time that takes tells nothing about any of them."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._callers: dict[bytes, Caller] = {}
        for token in tokens:
            caller = Caller(**{name: value for name, value in token if name != "token"})
            if self._callers.setdefault(_digest(token.token.get_secret_value()), caller) != caller:
                raise InvalidInput("the same token is given twice, with different rights")

    def __bool__(self) -> bool:
        return bool(self._callers)

    def caller(self, authorization: str) -> Caller:
        if not self._callers:
            return Caller()
        scheme, _, secret = authorization.partition(" ")
        caller = self._callers.get(_digest(secret.strip()))
        if caller is None or scheme.lower() != "bearer":
            raise HTTPException(
                401,
                "Authorization: send `Bearer` and a token that this server was given",
                {"WWW-Authenticate": "Bearer"},
            )
        return caller


def _digest(secret: str) -> bytes:
    return sha256(secret.encode()).digest()


async def _reader(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _writer(request: Request) -> Caller:
    if (caller := await _reader(request)).read_only:
        raise HTTPException(403, "this token is read-only")
    return caller


async def _overseer(request: Request) -> Caller:
    (caller := await _reader(request)).require_everything()
    return caller


Reader = Annotated[Caller, Depends(_reader)]
Writer = Annotated[Caller, Depends(_writer)]
Overseer = Annotated[Caller, Depends(_overseer)]
