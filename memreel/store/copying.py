"""Copying streams, byte for byte, between folders, Kafka and JSON Lines archives."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from memreel.errors import InvalidInput
from memreel.events.base import Frozen
from memreel.events.envelope import Record
from memreel.log import archive, require_store
from memreel.log.copying import checked_heads, logged
from memreel.log.journal import Head
from memreel.runtime.node import Node
from memreel.settings import Settings


class Copied(Frozen):
    users: int
    events: int
    """Those that the destination did not have."""
    left_in_inbox: int
    """Records that no worker had taken in. They are not events yet, so they were not copied."""


def copy(source: str | Path, destination: str | Path, settings: Settings | None = None) -> Copied:
    """Copy a store, or bring an earlier copy up to date. A path ending in `.jsonl` is an archive.

    Nothing is written unless every chain of the source is sound, and the destination holds no
    event that the source lacks for the same user.
    """
    with ExitStack() as stack:

        def opened(location: str | Path) -> Node:
            return stack.enter_context(closing(Node.open(location, settings, None, {})))

        node = None
        if not archive.is_archive(source):
            require_store(source)
            node = opened(source)
            node.settle()
            node.log.refresh()

        def records() -> Iterator[Record]:
            return logged(node.log.journal) if node else archive.read(Path(source))

        if archive.is_archive(destination):
            path = Path(destination)
            held = checked_heads(archive.read(path)) if path.exists() else {}
            heads = checked_heads(records(), through=held)
            if strangers := held.keys() - heads.keys():
                raise InvalidInput(f"{path} holds user {min(strangers)!r}, whom the source lacks")
            archive.write(path, records())
        else:
            target = opened(destination)
            target.log.refresh()
            held = target.log.journal.heads()
            heads = checked_heads(records(), through=held)
            target.log.load(r for r in records() if r.seq > held.get(r.user_id, Head()).seq)
            target.catalog.scrub()
        return Copied(
            users=len(heads),
            events=sum(head.seq - held.get(user, Head()).seq for user, head in heads.items()),
            left_in_inbox=sum(node.log.backlog()) if node else 0,
        )
