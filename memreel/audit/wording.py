"""Each event in one line of plain words."""

from collections.abc import Sized
from textwrap import shorten

from memreel.events import forming, intake, operation, sleep, use
from memreel.events.base import Payload
from memreel.events.envelope import Event
from memreel.events.reading import Reading

QUOTED_CHARACTERS = 160

_RELATIONS = {
    "compatible": "is compatible with",
    "contradictory": "contradicts",
    "subsumes": "says all of",
    "subsumed": "adds nothing to",
}
_VOICES = {
    "own": "in the speaker's own words",
    "supposed": "only supposed",
    "quoted": "in someone else's words",
    "played": "said in play",
}
_CUTS = {
    "topic": "the topic changed",
    "session": "the session ended",
    "full": "the buffer was full",
    "flush": "a flush ended it",
}
_FADINGS = {
    "weak": "it had grown weak",
    "dormant": "it had long gone unused",
    "capacity": "its layer was full",
}


def describe(event: Event[Payload]) -> str:
    return _forming(event.data) or _sleep(event.data) or _use(event.data) or _operation(event)


def quote(text: str) -> str:
    line = " ".join(text[: 4 * QUOTED_CHARACTERS].split())
    short = shorten(line, QUOTED_CHARACTERS, placeholder="…")
    return f"“{line[:QUOTED_CHARACTERS] + '…' if short == '…' else short}”"


def read_as(reading: Reading) -> str:
    if not reading.legible:
        return "The embedder cannot read its language; the multilingual preset can."
    about = f" about {reading.about}" if reading.about else ""
    return (
        f"Read as {reading.category}{about} (confidence {reading.confidence:.2f}), "
        f"{_VOICES[reading.voice]}; change {reading.change:.2f}, lasting {reading.lasting:.2f}."
    )


def count(things: Sized | int, noun: str) -> str:
    """As in "1 memory" and "2 memories"."""
    number = things if isinstance(things, int) else len(things)
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def _forming(data: Payload | None) -> str | None:
    match data:
        case intake.TurnRecorded(expired=True):
            return f"{data.name or data.role} said what has since expired (turn {data.id})"
        case intake.TurnRecorded():
            return f"{data.name or data.role} said {quote(data.content)} (turn {data.id})"
        case forming.TurnCompressed():
            return f"#{data.turn} compressed: {data.tokens_after} of {data.tokens_before} tokens"
        case forming.TurnEmbedded():
            return f"#{data.turn} embedded"
        case forming.SegmentClosed():
            return f"a segment of {count(data.turns, 'turn')} closed: {_CUTS[data.reason]}"
        case forming.TopicNamed():
            return f"segment #{data.segment} is about {quote(data.topic)}"
        case forming.SummaryWritten():
            tokens = data.usage.prompt_tokens + data.usage.completion_tokens
            cost = f" for {count(tokens, 'LLM token')}" if tokens else ""
            return f"{count(data.turns, 'turn')} summarised{cost}"
        case forming.MemoryFormed():
            return f"{data.memory_id} formed: {quote(data.text)}"
        case forming.MemoriesRead():
            return f"{count(data.readings, 'memory')} read"
    return None


def _sleep(data: Payload | None) -> str | None:
    match data:
        case sleep.MemorySplit():
            return f"{data.part_id} split from {data.memory_id}: {quote(data.part_text)}"
        case sleep.ConflictDecided():
            relation = "supersedes" if data.superseded else _RELATIONS[data.relation]
            relation = "probably updates" if data.linked else relation
            return f"{data.newer} {relation} {data.older} ({data.rule})"
        case sleep.MemoriesMerged():
            sources = count(data.sources, "memory")
            return f"{data.memory_id} merged from {sources} ({data.kind}): {quote(data.text)}"
        case sleep.MergeRejected():
            return f"a fusion of {count(data.sources, 'memory')} was refused ({data.rule})"
        case sleep.MemoriesReviewed():
            return f"{count(data.memory_ids, 'memory')} reviewed for {data.stage}"
        case sleep.DecayTicked():
            return f"time passed, and {count(data.anchors | data.changes, 'curve')} moved"
        case sleep.LayerChanged():
            return f"{data.memory_id} moved to {data.layer}-term memory ({data.reason})"
        case sleep.MemoryFaded():
            return f"{data.memory_id} faded: {_FADINGS[data.reason]}"
    return None


def _use(data: Payload | None) -> str | None:
    match data:
        case use.MemoriesRecalled():
            return f"{quote(data.query.text)} was asked, and given {count(data.hits, 'hit')}"
        case use.MemoriesReinforced():
            return f"a recall strengthened {count(data.anchors | data.strengths, 'memory')}"
        case use.MemoryCorrected():
            return f"{data.memory_id} corrected to {quote(data.text)}"
        case use.MemoryForgotten():
            also = f", with {', '.join(data.also)}" if data.also else ""
            return f"{data.memory_id or 'a turn'} forgotten on request{also}"
        case use.MemoryPinned():
            return f"{data.memory_id} {'pinned' if data.pinned else 'unpinned'}"
        case use.MemoryRestored():
            undone = f", which undid {', '.join(data.dissolved)}" if data.dissolved else ""
            return f"{data.memory_id} restored{undone}"
    return None


def _operation(event: Event[Payload]) -> str:
    match data := event.data:
        case intake.InputRejected():
            return f"record {data.position} was rejected: {data.reason}"
        case intake.TurnExpired():
            return f"the words of #{data.turn} expired, and its memories stay"
        case intake.StreamSalted():
            return "imported ids got a salt"
        case operation.FlushRequested():
            return "a flush began"
        case operation.SleepRequested():
            return "a sleep began"
        case operation.RequestFinished():
            return f"the request failed: {data.error}" if data.error else "the request finished"
        case operation.SettingsChanged():
            return f"settings: preset {data.settings.get('preset')}, embedder {data.embedder}"
        case operation.StepFailed():
            return f"{data.step} failed on attempt {data.attempt}: {data.reason}"
        case operation.Rewound():
            return f"rewound to #{data.to}"
        case operation.ReviewReopened():
            return f"{count(data.memory_ids, 'memory')} to be judged again after an erasure"
        case operation.Erased():
            return f"{count(data.seqs, 'event')} erased"
    return "(erased)"
