"""Operation: requests and their ends, settings, failures, rewinds and erasures."""

from pydantic import JsonValue

from memreel.events.base import Payload, Usage


class FlushRequested(Payload):
    """Every turn before this event is to be summarised, full buffer or not."""

    command: str


class SleepRequested(Payload):
    """A flush, and then a sleep at this event's `at`."""

    command: str


class RequestFinished(Payload):
    """A flush or a sleep is over. With an `error`, its work is still to do."""

    command: str
    error: str | None = None


class SettingsChanged(Payload):
    """The settings behind the decisions that follow. Secrets and addresses are left out."""

    embedder: str
    settings: dict[str, JsonValue]


class StepFailed(Payload):
    """A model call failed. Its inputs are kept."""

    step: str
    attempt: int
    reason: str
    usage: Usage = Usage()


class Rewound(Payload):
    """The state is again what it was at seq `to`. The events between stay in the log."""

    command: str
    to: int


class ReviewReopened(Payload):
    """A rewind took back what an erasure had judged again, so the next sleep does it once more."""

    memory_ids: tuple[str, ...]


class Erased(Payload):
    """The `data` of these events is gone for good. A large erasure takes several of these."""

    command: str
    seqs: tuple[int, ...]
    turn_hashes: tuple[str, ...] = ()
    """Of the erased turns' ids, so that a redelivery cannot bring one back."""
    corrections: tuple[str, ...] = ()
    """The ids of the commands whose corrections were erased, for the same reason."""
    review: tuple[str, ...] = ()
    """Memories that come out of an erased merge or split, and must be checked for conflicts."""
    whole_user: bool = False
