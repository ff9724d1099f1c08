"""What a caller may read and write: streams, and scopes within them."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from memreel.errors import Forbidden
from memreel.events.base import Frozen
from memreel.events.turn import Label, UserId

Scopes = frozenset[str] | None
"""None is the whole stream."""

# A misspelt restriction must not leave a caller unrestricted.
_STRICT = ConfigDict(extra="forbid", hide_input_in_errors=True)


class Grant(Frozen):
    """A stream, or some of its scopes."""

    model_config = _STRICT

    user_id: UserId
    scopes: tuple[Label, ...] | None = Field(None, min_length=1)


def _spelled_out(grant: object) -> object:
    return {"user_id": grant} if isinstance(grant, str) else grant


Grants = Annotated[tuple[Annotated[Grant, BeforeValidator(_spelled_out)], ...], Field(min_length=1)]


class Rights(Frozen):
    """If it names no stream, it reaches all. What it may write, it may read."""

    model_config = _STRICT

    user_id: UserId | None = Field(None, description="The caller's own stream.")
    read_only: bool = False
    read: Grants | None = None
    write: Grants | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.read_only and self.write:
            raise ValueError("read_only cannot go with write")
        return self

    @property
    def streams(self) -> list[str] | None:
        """Those that may be read, unless all may."""
        return sorted({grant.user_id for grant in self._readable}) or None

    def may_read(self, user_id: str) -> bool:
        return user_id in (self.streams or [user_id])

    def may_write(self, user_id: str, scope: str | None = None) -> bool:
        """To some part of the stream or, with `scope`, to that one."""
        if self.read_only or not self.streams:
            return not self.read_only
        grants = (grant for grant in self._writable if grant.user_id == user_id)
        return any(not (scope and grant.scopes) or scope in grant.scopes for grant in grants)

    def readable(self, user_id: str, scope: str | None = None) -> Scopes:
        """What may be read of a stream, which must include `scope` if that is given."""
        if not self.may_read(user_id):
            raise Forbidden(f"user_id: this caller may read only {_listed(self.streams or ())}")
        scopes = _scopes(self._readable, user_id)
        if scopes and scope not in (None, *scopes):
            raise Forbidden(f"scope: this caller may read only {_listed(scopes)} there")
        return scopes

    def writable(self, user_id: str) -> Scopes:
        if not self.may_write(user_id):
            streams = _listed({grant.user_id for grant in self._writable})
            refusal = f"user_id: this caller may write only to {streams}"
            raise Forbidden(refusal if streams else "this caller is read-only")
        return _scopes(self._writable, user_id)

    def require_scope(self, user_id: str, scope: str | None) -> None:
        """For a write. What has no scope is seen from all, so it takes the whole stream."""
        if (scopes := self.writable(user_id)) and scope not in scopes:
            raise Forbidden(f"scope: this caller may write only within {_listed(scopes)} there")

    def require_everything(self, *, to_write: bool = False) -> None:
        if self.streams:
            raise Forbidden("this covers every user, and the caller is held to some")
        if to_write and self.read_only:
            raise Forbidden("this caller is read-only")

    @property
    def _own(self) -> tuple[Grant, ...]:
        return (Grant(user_id=self.user_id),) if self.user_id else ()

    @property
    def _readable(self) -> tuple[Grant, ...]:
        return (*self._own, *(self.read or ()), *(self.write or ()))

    @property
    def _writable(self) -> tuple[Grant, ...]:
        return () if self.read_only else (*self._own, *(self.write or ()))


def _scopes(grants: Iterable[Grant], user_id: str) -> Scopes:
    named = [grant.scopes for grant in grants if grant.user_id == user_id]
    return None if None in named else frozenset().union(*filter(None, named)) or None


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, sorted(names)))
