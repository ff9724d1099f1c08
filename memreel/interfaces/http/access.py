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
from memreel.events.turn import UserId

MIN_TOKEN_CHARACTERS = 16


class Scope(Frozen):
    """What a caller may do. With the defaults, everything."""

    # A misspelt restriction must not leave a token unrestricted.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    user_id: UserId | None = Field(None, description="The only user whom the caller can reach.")
    read_only: bool = False

    def arguments(self, request: BaseModel, *, without: Collection[str] = ()) -> dict[str, Any]:
        """A request's fields as a verb's arguments. Every route takes its user from here."""
        fields = {name: value for name, value in request if name not in without}
        if self.user_id is None:
            return fields
        if fields["user_id"] not in (None, self.user_id):
            raise HTTPException(403, f"user_id: this token is held to {self.user_id!r}")
        return fields | {"user_id": self.user_id}


class Token(Scope):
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
        self._scopes: dict[bytes, Scope] = {}
        for token in tokens:
            scope = Scope(user_id=token.user_id, read_only=token.read_only)
            if self._scopes.setdefault(_digest(token.token.get_secret_value()), scope) != scope:
                raise InvalidInput("the same token is given twice, with different rights")

    def __bool__(self) -> bool:
        return bool(self._scopes)

    def scope(self, authorization: str) -> Scope:
        if not self._scopes:
            return Scope()
        scheme, _, secret = authorization.partition(" ")
        scope = self._scopes.get(_digest(secret.strip()))
        if scope is None or scheme.lower() != "bearer":
            raise HTTPException(
                401,
                "Authorization: send `Bearer` and a token that this server was given",
                {"WWW-Authenticate": "Bearer"},
            )
        return scope


def _digest(secret: str) -> bytes:
    return sha256(secret.encode()).digest()


async def _reader(request: Request) -> Scope:
    scope: Scope = request.state.scope
    return scope


async def _writer(request: Request) -> Scope:
    if (scope := await _reader(request)).read_only:
        raise HTTPException(403, "this token is read-only")
    return scope


async def _overseer(request: Request) -> Scope:
    if (scope := await _reader(request)).user_id is not None:
        raise HTTPException(403, "this route covers every user, and the token is held to one")
    return scope


Reader = Annotated[Scope, Depends(_reader)]
Writer = Annotated[Scope, Depends(_writer)]
Overseer = Annotated[Scope, Depends(_overseer)]
