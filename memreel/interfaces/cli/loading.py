"""Feeding files to a store, and keeping count. `import` loads this only when it runs."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from xxhash import xxh3_64_hexdigest

from memreel.errors import InvalidInput, MemreelError, NotFound
from memreel.events.turn import FROM_WORDS
from memreel.importers import Found, Item, Options, Problem, Skipped, read_turns
from memreel.importers.markup import read_alike
from memreel.interfaces.cli import reimporting
from memreel.interfaces.cli.common import harmless, say
from memreel.store.memory import Memory
from memreel.store.results import Report

BATCH_TURNS = 500
BATCH_CHARACTERS = 2_000_000
PROBLEMS_SHOWN = 20
PROBLEMS_KEPT = 1000
USERS_SHOWN = 5
WATCH_EVERY_S = 3

_ID_TAKEN = "id: is already taken by a turn with other content or scope; change or remove the id"


@dataclass
class Tally:
    """Its fields are what `--json` prints."""

    added: int = 0
    known: int = 0
    erased: int = 0
    rejected: int = 0
    undated: int = 0
    """Of those added."""
    users: Counter[str] = field(default_factory=Counter)
    """Turns added for each user that the files name."""
    skipped: Counter[str] = field(default_factory=Counter)
    redacted: Counter[str] = field(default_factory=Counter)
    problems: list[dict[str, str]] = field(default_factory=list)

    def reject(self, file: str, problem: Problem) -> None:
        self.rejected += 1
        if self.rejected <= PROBLEMS_KEPT:
            self.problems.append({"file": file} | vars(problem))
        if self.rejected <= PROBLEMS_SHOWN:
            say(": ".join(filter(None, (file, problem.where, problem.cause))), err=True)

    def lines(self) -> Iterator[str]:
        users = list(self.users)
        whose = ", ".join(users) if len(users) <= USERS_SHOWN else f"{len(users):,} users"
        yield f"Added {self.added:,} turn{'s' * (self.added != 1)}{whose and f' for {whose}'}."
        remarks = {
            "Already there": self.known,
            "Erased earlier, and not brought back": self.erased,
            "Without a time, so dated now (--at gives one)": self.undated,
            **{f"Skipped {what}": count for what, count in self.skipped.items()},
            **{f"Redacted ({kind})": count for kind, count in self.redacted.items()},
            "Problems": self.rejected,
        }
        yield from (f"  {remark}: {count:,}" for remark, count in remarks.items() if count)
        if self.rejected > PROBLEMS_SHOWN:
            yield f"  The first {PROBLEMS_SHOWN} are shown; --json lists up to {PROBLEMS_KEPT:,}."


def load(
    memory: Memory,
    file: Path | BufferedReader,
    options: Options,
    tally: Tally,
    scope: str | None = None,
) -> None:
    """A turn is counted, and the bar moves past it, only once it is durable."""
    name = str(file) if isinstance(file, Path) else "stdin"
    try:
        binary = file.open("rb") if isinstance(file, Path) else file
    except OSError as error:
        return tally.reject(name, Problem("", f"cannot be read: {error.strerror}"))
    size = file.stat().st_size if isinstance(file, Path) and file.is_file() else None
    with binary, _progress() as progress:
        task = progress.add_task(harmless(Path(name).name), total=size)
        try:
            export = reimporting.read_export(binary, options)
        except InvalidInput as error:
            return tally.reject(name, Problem("", str(error)))
        items = reimporting.turns_of(export) if export else read_turns(binary, options)
        for batch in _batches(items, name, tally):
            _store(memory, [_within(scope, found) for found in batch], name, tally)
            if size and not binary.closed:
                progress.update(task, completed=binary.tell())
    return reimporting.edit_again(memory, export) if export else None


def _within(scope: str | None, found: Found) -> Found:
    """The same words in two scopes are two turns, so an id that comes from words takes it in."""
    turn = found.turn
    if not (scope := turn.scope or scope):
        return found
    is_derived = turn.id and turn.id.startswith(FROM_WORDS)
    turn_id = f"{turn.id}:{xxh3_64_hexdigest(scope.encode())}" if is_derived else turn.id
    return Found(found.where, turn.model_copy(update={"scope": scope, "id": turn_id}))


def _batches(items: Iterable[Item], name: str, tally: Tally) -> Iterator[list[Found]]:
    batch: list[Found] = []
    characters = 0
    for item in items:
        match item:
            case Problem():
                tally.reject(name, item)
            case Skipped():
                tally.skipped[item.what] += item.count
            case Found():
                batch.append(item)
                characters += len(item.turn.content)
        if len(batch) == BATCH_TURNS or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _store(memory: Memory, batch: list[Found], name: str, tally: Tally) -> None:
    standings = memory.add_turns([found.turn for found in batch])
    tally.redacted.update(standings.redacted)
    for found, standing in zip(batch, standings, strict=True):
        tally.users[found.turn.user_id] += standing == "added"
        match standing:
            case "added":
                tally.added += 1
                tally.undated += found.turn.at is None
            case "known":
                tally.known += 1
            case "erased":
                tally.erased += 1
            case "conflicting" if _was_read_otherwise(memory, found):
                tally.known += 1
            case "conflicting":
                tally.reject(name, Problem(found.where, _ID_TAKEN))


def _was_read_otherwise(memory: Memory, found: Found) -> bool:
    """An earlier release kept an export's markers in the text."""
    turn = found.turn
    with suppress(NotFound):  # its rival is in this very file, and may not be recorded yet
        known = memory.get(str(turn.id), turn.user_id)
        is_placed_alike = (known.role, known.scope) == (turn.role, turn.scope)
        return is_placed_alike and read_alike(known.text, turn.content)
    return False


def form(memory: Memory, tally: Tally, *, sleep: bool) -> Report:
    """Only the files' own users sleep, and a rerun finishes what a killed import left waiting."""
    done = threading.Event()
    with _progress() as progress:
        watcher = threading.Thread(target=_watch, args=(memory, progress, done), daemon=True)
        watcher.start()
        try:
            return _total(map(memory.sleep if sleep else memory.flush, tally.users))
        finally:
            done.set()
            watcher.join()


def _watch(memory: Memory, progress: Progress, done: threading.Event) -> None:
    task, most = progress.add_task("Forming memories", total=None), 0
    with suppress(MemreelError):  # the flush meets the same fault, and reports it
        while not (progress.disable or done.wait(WATCH_EVERY_S)):
            health = memory.status()
            left = health.lag + health.pending_turns
            most = max(most, left)
            progress.update(task, total=most + 1, completed=most - left)


def _total(reports: Iterable[Report]) -> Report:
    total = Report()
    for report in reports:
        total = Report(**{name: value + getattr(report, name) for name, value in total})
    return total


def _progress() -> Progress:
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
