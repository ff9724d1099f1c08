"""What can go wrong. Each message is one sentence for a person: the cause, then the remedy."""

from pydantic import ValidationError


class MemreelError(Exception):
    """The base of every error that memreel raises on purpose."""


class InvalidInput(MemreelError, ValueError):
    """A turn, argument, file or setting was refused, and nothing was stored."""


class NotFound(MemreelError, LookupError):
    """There is no such user, memory, turn or point in history."""


class UnknownUser(NotFound):
    """Its message names other users, so it is not for a caller who is held to one."""


class Forbidden(MemreelError):
    """The caller's rights do not allow it. The message does not tell whether the thing exists."""


class StorageError(MemreelError):
    """The folder or the broker did not take a write or answer a read."""


class DamagedLog(StorageError):
    """A stream has a gap, a fork or a changed event. It is never written to again."""


class UpgradeNeeded(StorageError):
    """The log was written by a later release."""


class WorkerTimeout(MemreelError, TimeoutError):
    """A command is safe in the inbox, but no worker has finished it in time."""


class ModelUnavailable(MemreelError):
    """A model cannot be loaded, or is not the one that wrote the store. Retrying will not help."""


class ModelFailed(MemreelError):
    """One call to a model failed. The message is logged, so it never quotes a user or a reply."""

    def __init__(
        self, reason: str, *, calls: int = 1, prompt_tokens: int = 0, completion_tokens: int = 0
    ) -> None:
        super().__init__(reason)
        self.calls = calls
        self.prompt_tokens = prompt_tokens
        self.completion_tokens = completion_tokens


class CommandFailed(MemreelError):
    """The worker took a command and could not carry it out."""


def explain(error: ValidationError) -> str:
    """Name each bad field and its fault, without quoting its value."""
    faults = (
        (".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, "))
        for fault in error.errors(include_input=False)
    )
    return "; ".join(f"{field}: {fault}" if field else fault for field, fault in faults)
