"""What a rewind does not take back: the stream's position, its requests and its accounts."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

from pydantic import JsonValue

from memreel.events import codec
from memreel.events.base import Payload, Usage
from memreel.events.envelope import Event
from memreel.events.forming import SummaryWritten, TurnCompressed
from memreel.events.intake import InputRejected, StreamSalted, TurnRecorded
from memreel.events.operation import (
    Erased,
    FlushRequested,
    RequestFinished,
    ReviewReopened,
    Rewound,
    SettingsChanged,
    SleepRequested,
    StepFailed,
)
from memreel.events.sleep import MemoriesReviewed
from memreel.events.use import (
    MemoriesRecalled,
    MemoryCorrected,
    MemoryForgotten,
    MemoryPinned,
    MemoryRestored,
)
from memreel.projections.layered import Layered

_NEVER = datetime.min.replace(tzinfo=UTC)


class Request(NamedTuple):
    """An unfinished flush or sleep. It covers the turns before `seq`."""

    command: str
    seq: int
    at: datetime
    sleep: bool


class Outcome(NamedTuple):
    """The event that ended a command."""

    seq: int
    error: str | None = None


@dataclass
class Ledger:
    seq: int = 0
    hash: str = codec.GENESIS
    recorded_at: datetime = _NEVER

    epoch: int = 0
    """The last rewind or erasure. Whatever was read before it is void."""
    rewinds: list[tuple[int, int]] = field(default_factory=list)
    """Each rewind's seq and target."""
    erased_turns: set[str] = field(default_factory=set)
    reviews: list[tuple[int, tuple[str, ...]]] = field(default_factory=list)
    """By seq, the memories that were to be judged again because of an erasure."""
    salt: str = ""
    unsalted_sessions: set[str] = field(default_factory=set)
    """Those that an import named before there was a salt. They go on under their names."""

    requests: dict[str, Request] = field(default_factory=dict)
    outcomes: Layered[str, Outcome] = field(default_factory=Layered)
    finished: int = 0
    """Where the last flush or sleep ended."""
    failed: Request | None = None
    """A flush or a sleep that ended in an error, and that no later one has made up for."""
    settings: dict[str, JsonValue] | None = None
    paused: bool = False
    """A rewound state stays as it is until there is new input."""
    unslept_turn_at: datetime | None = None
    """When the latest turn was recorded, if no sleep has begun since."""

    usage: dict[str, Usage] = field(default_factory=dict)
    tokens_before_compression: int = 0
    tokens_after_compression: int = 0
    rejected: int = 0
    failures: int = 0
    last_problem: str | None = None

    def note(self, event: Event[Payload]) -> None:
        self.seq, self.hash, self.recorded_at = event.seq, event.hash, event.recorded_at
        match data := event.data:
            case TurnRecorded():
                self.paused, self.unslept_turn_at = False, event.recorded_at
                if not self.salt and data.session_id and data.session_id.startswith("chat-"):
                    self.unsalted_sessions.add(data.session_id)
            case StreamSalted():
                self.salt = data.salt
            case TurnCompressed():
                self.tokens_before_compression += data.tokens_before
                self.tokens_after_compression += data.tokens_after
            case SummaryWritten():
                self._charge("summary", data.usage)
            case MemoriesReviewed():
                self._charge(data.stage, data.usage)
            case FlushRequested() | SleepRequested():
                sleep = isinstance(data, SleepRequested)
                self.requests[data.command] = Request(data.command, event.seq, event.at, sleep)
                self.paused = False
                if sleep:
                    self.unslept_turn_at = None
            case RequestFinished():
                self._end(self.requests.pop(data.command), data.error)
                self.finished = event.seq
                self._answer(data.command, data.error)
            case SettingsChanged():
                self.settings = data.settings
            case StepFailed():
                self._charge(data.step, data.usage)
                self.failures += 1
                self.last_problem = f"{data.step} failed: {data.reason}"
            case InputRejected():
                self.rejected += 1
                self.last_problem = f"record {data.position} was rejected: {data.reason}"
                self._answer(data.command, data.reason)
            case Rewound():
                self.epoch, self.paused, self.unslept_turn_at = event.seq, True, None
                self.failed = None
                self.rewinds.append((event.seq, data.to))
                self._answer(data.command)
            case ReviewReopened():
                self.reviews.append((event.seq, data.memory_ids))
            case Erased():
                self.epoch = event.seq
                self.reviews += [(event.seq, data.review)] if data.review else []
                self.erased_turns.update(data.turn_hashes)
                for command in (data.command, *data.corrections):
                    self._answer(command)
            case (
                MemoriesRecalled()
                | MemoryCorrected()
                | MemoryForgotten()
                | MemoryPinned()
                | MemoryRestored()
            ):
                self._answer(data.command)

    def in_force(self, seq: int) -> bool:
        """Whether an event counts today, or a rewind took it back."""
        end = self.seq
        for rewound_at, to in reversed(self.rewinds):
            if rewound_at <= end:
                if seq >= rewound_at:
                    break
                end = to
        return seq <= end

    def reviews_taken_back(self) -> tuple[str, ...]:
        """The blanks of an erasure outlive a rewind, and the review that mended them does not."""
        last = {memory_id: seq for seq, memory_ids in self.reviews for memory_id in memory_ids}
        return tuple(memory_id for memory_id, seq in last.items() if not self.in_force(seq))

    def _end(self, request: Request, error: str | None) -> None:
        if request.sleep or not (self.failed and self.failed.sleep):
            self.failed = request if error else None

    def _answer(self, command: str | None, error: str | None = None) -> None:
        if command:
            self.outcomes[command] = Outcome(self.seq, error)

    def _charge(self, stage: str, usage: Usage) -> None:
        if usage.calls:
            self.usage[stage] = self.usage.get(stage, Usage()) + usage


def turn_hash(user_id: str, turn_id: str) -> str:
    """What is kept of an erased turn's id."""
    return sha256(f"{user_id}\n{turn_id}".encode()).hexdigest()[:24]
