"""Ids for turns that come without one, the same at every import and whatever the file's name.

An id is a hash of the turn's words, of its place, and of how often the file has held both before.
The place is the first of these that it has:

1. its time;
2. in a conversation, all that was said before it;
3. in a plain run of turns, the run's opening words. Neighbours would not do: mending one bad line
   would then rename the turns after it.

Intake salts these for each user, or an id that outlived an erasure would confirm a guess.
"""

import json
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from itertools import accumulate

from memreel.events.turn import FROM_WORDS, Turn


class Identities:
    """Lives as long as one file is read."""

    def __init__(self) -> None:
        self._seen: Counter[bytes] = Counter()
        self._openings: dict[tuple[str, str | None], bytes] = {}
        self._sessions: dict[bytes, str] = {}
        """Of the conversations so far, by the hash of the whole."""

    def of_single(self, turn: Turn, *, dated: bool) -> str:
        if dated:
            return self.of_dated(turn)
        run = (turn.user_id, turn.session_id)
        if turn.role != "system":  # one prompt opens any number of chats
            self._openings.setdefault(run, _digest(turn.session_id, turn.content))
        return self.counted(_after(self._openings.get(run, b""), turn))

    def of_dated(self, turn: Turn) -> str:
        assert turn.at is not None
        return self.counted(_after(_digest(turn.at.timestamp()), turn))

    def places(self, turns: Sequence[Turn]) -> list[bytes]:
        """A hash of the conversation up to and with each turn."""
        start = _digest(turns[0].session_id)
        return list(accumulate(turns, _after, initial=start))[1:]

    def resume(self, places: Sequence[bytes], opening: int) -> tuple[int, str]:
        """How many turns only repeat an earlier record, and a name for the session.

        A log of API calls holds the whole history again in each call.
        """
        repeated = max(
            (n for n, place in enumerate(places[:-1], 1) if place in self._sessions), default=0
        )
        if repeated:
            session = self._sessions[places[repeated - 1]]
        else:
            session = self.counted(_digest(places[opening].hex()))
        self._sessions[places[-1]] = session
        return repeated, session

    def counted(self, place: bytes) -> str:
        self._seen[place] += 1
        return FROM_WORDS + _digest(place.hex(), self._seen[place]).hex()


def _after(place: bytes, turn: Turn) -> bytes:
    return _digest(place.hex(), turn.user_id, turn.role, turn.name, turn.content)


def _digest(*parts: object) -> bytes:
    return blake2b(json.dumps(parts).encode(), digest_size=12).digest()
