"""Taking memreel's own export back: its turns, and then what a person had done to its memories."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from io import BufferedReader

from pydantic import ValidationError

from memreel.audit.export import Export
from memreel.errors import InvalidInput, explain
from memreel.events.turn import Turn
from memreel.importers import Found, Item, Options, Problem
from memreel.search.results import Remembered
from memreel.store.memory import Memory

_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"about"\s*:\s*"memreel export"')


def read_export(binary: BufferedReader, options: Options) -> Export | None:
    """None for any other file, which is left unread. It goes to `--user`, if that is given."""
    if not _OPENING.match(binary.peek(256)):
        return None
    try:
        export = Export.model_validate_json(binary.read().decode("utf-8-sig", "replace"))
    except ValidationError as error:
        raise InvalidInput(f"is a damaged export: {explain(error)[:200]}") from None
    return export.model_copy(update={"user_id": options.user_id or export.user_id})


def turns_of(export: Export) -> Iterator[Item]:
    for number, turn in enumerate(export.turns, 1):
        try:
            yield Found(f"turn {number}", Turn(**vars(turn), user_id=export.user_id))
        except ValidationError as error:
            yield Problem(f"turn {number}", explain(error))


def edit_again(memory: Memory, export: Export) -> None:
    """What has been done already is left alone, so a killed import is finished by the next."""
    corrected = {edit.memory_id for edit in export.edits if edit.kind == "corrected"}
    hidden = {turn.id for turn in export.turns if turn.forgotten}
    cared_for = [m for m in export.memories if m.pinned or m.id in corrected]
    if not (hidden or cared_for):
        return
    memory.flush(user_id := export.user_id)
    held = memory.export(user_id)
    alive = {m.text for m in export.memories if m.status != "forgotten"}
    for turn in held.turns:
        if turn.id in hidden and not turn.forgotten:
            made = [m for m in held.memories if m.turn_ids[0] == turn.id]
            for key in [m.id for m in made if m.text not in alive] or [turn.id]:
                memory.forget(key, user_id)
    active = memory.memories(user_id)
    for old in cared_for:
        if old.status != "forgotten" and (new := _counterpart(old, active)):
            if old.id in corrected and new.text != old.text:
                memory.correct(new.id, old.text, user_id)
            if old.pinned and not new.pinned:
                memory.pin(new.id, user_id)


def _counterpart(old: Remembered, active: list[Remembered]) -> Remembered | None:
    """Of the memories from the same turns, the most alike."""
    return max(
        (new for new in active if new.turn_ids[0] in old.turn_ids),
        key=lambda new: (new.id == old.id, SequenceMatcher(None, old.text, new.text).ratio()),
        default=None,
    )
