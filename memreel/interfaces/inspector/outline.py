"""The stops of a history that is too long to replay while someone waits.

They come from the present alone. So the sizes count the memories that had been formed by each stop,
by how they stand today.
"""

from bisect import bisect_right
from itertools import groupby
from operator import attrgetter

import numpy as np

from memreel.events import codec
from memreel.interfaces.inspector.board import COLUMNS
from memreel.interfaces.inspector.timeline import Stop
from memreel.projections.index import Row, RowStatus
from memreel.projections.stream import Stream

REPLAYED_UP_TO = 3_000
"""Events. A longer history is outlined."""
EVEN_STOPS = 120
LATEST_EVENTS = 200
"""Among these, each run of changes has a stop, because most mistakes to go back on are recent."""

_VERBS = {
    "MemoryFormed": "formed",
    "MemoriesMerged": "merged",
    "ConflictDecided": "judged",
    "MemoryFaded": "faded",
    "MemoryCorrected": "reworded",
    "MemoryForgotten": "forgotten",
    "MemoryPinned": "pinned or unpinned",
    "MemoryRestored": "restored",
    "Rewound": "rewind",
}


def outline(stream: Stream) -> list[Stop]:
    """The last stop is the present."""
    index, latest = stream.view.index, _latest(stream)
    memories = np.flatnonzero(index.having(RowStatus.MEMORY))

    def row(place: int) -> Row:
        return index.rows[int(memories[place])]

    # Slots are in the order of the log, so a memory's place says how many had been formed by then.
    places = range(len(memories))
    formed = [bisect_right(places, stop.seq, key=lambda n: row(n).seq) for stop in latest]
    even = range(1, formed[0], formed[0] // EVEN_STOPS + 1)
    stops = [*(Stop(row(n - 1).seq, row(n - 1).at) for n in even), *latest]
    for column, statuses in COLUMNS.items():
        sizes = np.concatenate([[0], np.cumsum(index.having(statuses, memories))])
        for stop, size in zip(stops, sizes[[*even, *formed]].tolist(), strict=True):
            stop.sizes[column] = size
    return stops


def _latest(stream: Stream) -> list[Stop]:
    first, *events = map(codec.decode, stream.records(max(stream.ledger.seq - LATEST_EVENTS, 0)))
    changes = (event for event in events if event.type in _VERBS and event.data)
    stops = [Stop(first.seq, first.at)]
    for kind, grouped in groupby(changes, attrgetter("type")):
        run = list(grouped)
        stops[-1].seq = run[0].seq - 1
        stops.append(Stop(run[-1].seq, run[-1].at, happened={_VERBS[kind]: len(run)}))
    stops[-1].seq = stream.ledger.seq
    return stops
