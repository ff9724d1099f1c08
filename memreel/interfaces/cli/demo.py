"""A tour on the sample conversation: remember, recall, audit, repair and rebuild."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from memreel.errors import CommandFailed, InvalidInput
from memreel.interfaces.cli import display
from memreel.interfaces.cli.auditing import show_recall
from memreel.interfaces.cli.common import say

if TYPE_CHECKING:
    from memreel import Memory

USER = "ana"
MESSAGES = ("book me dinner somewhere", "Where do I live?", "what is 17 times 23")
TUESDAY, TUESDAYS_QUESTION = "2025-10-28T09:00", "When is Marta's birthday?"
TOKENS = 250


def demo(
    store: Annotated[Path | None, typer.Option(help="A new folder to keep the store in.")] = None,
    repair: Annotated[bool, typer.Option(help="Or leave the mistake for you to find.")] = True,
) -> None:
    """Run the main job on ten months of a made-up conversation."""
    from memreel import Memory

    if store and store.exists() and (store.is_file() or any(store.iterdir())):
        raise InvalidInput(f"{store} is not empty; give the demo a new folder")
    with ExitStack() as stack:
        folder = store or Path(stack.enter_context(TemporaryDirectory()))
        with Memory(folder) as memory:
            _remember(memory)
            _recall(memory)
            memory.context(TUESDAYS_QUESTION, USER, TOKENS, now=TUESDAY)
            if repair:
                _repair(memory)
            before = memory.fingerprint(USER)
        _heading("Delete every projection, and rebuild from the log")
        shutil.rmtree(folder / "projections")
        with Memory(folder) as memory:
            memory.rebuild()
            after = memory.fingerprint(USER)
    say(f"fingerprint before  {before}\nfingerprint after   {after}")
    if after != before:
        raise CommandFailed("the rebuilt state differs")
    say(f"\nLook inside: memreel serve --store {store}" if store else "\nKeep it: --store DIR")


def _remember(memory: "Memory") -> None:
    from memreel.interfaces.demo import play

    _heading("Feed it ten months of chat, sleeping after each sitting")
    with display.console().status("Working. The first run downloads the models."):
        play(memory, USER)
    display.stats({"": memory.stats(USER)})


def _recall(memory: "Memory") -> None:
    for message in MESSAGES:
        _heading(f"{message} (in {TOKENS} tokens)")
        say(memory.context(message, USER, TOKENS, now=TUESDAY, reinforce=False))


def _repair(memory: "Memory") -> None:
    from memreel.interfaces.demo import WRONG_TURN

    _heading("On Tuesday the agent got a birthday wrong. What was it shown?")
    [recall] = memory.recalls(USER, 1, compare=False)
    show_recall(recall, hits=3)
    culprits = [m.id for m in memory.memories(USER) if WRONG_TURN in m.turn_ids]
    for culprit in culprits:
        _heading("Why did it believe that?")
        say(memory.why(culprit, USER))
    _heading("Forget that turn, restore what it superseded, and ask again")
    memory.forget(WRONG_TURN, USER)
    for ended in memory.memories(USER, "superseded"):
        if ended.superseded_by in culprits:
            memory.restore(ended.id, USER)
    show_recall(memory.recalls(USER, 1)[0], hits=2)


def _heading(text: str) -> None:
    display.line((f"\n{text}", "bold cyan"))
