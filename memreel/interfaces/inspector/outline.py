"""The stops of a history that is too long to replay while someone waits.

They come from the present alone. So the sizes count the memories that had been formed by each stop,
by how they stand today.
"""

from bisect import bisect_right
from itertools import groupby

import numpy as np

from memreel.events import codec
from memreel.interfaces.inspector.board import COLUMNS
from memreel.interfaces.inspector.timeline import Stop
from memreel.projections.index import RowStatus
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
    rows = (index.rows[n] for n in memories[:: len(memories) // EVEN_STOPS + 1].tolist())
    stops = [*(Stop(row.seq, row.at) for row in rows if row.seq < latest[0].seq), *latest]
    formed = [
        bisect_right(memories, stop.seq, key=lambda slot: index.rows[int(slot)].seq)
        if stop.seq >= latest[0].seq
        else n * (len(memories) // EVEN_STOPS + 1) + 1
        for n, stop in enumerate(stops)
    ]
    for column, statuses in COLUMNS.items():
        sizes = np.concatenate([[0], np.cumsum(index.having(statuses, memories))])
        for stop, size in zip(stops, sizes[formed].tolist(), strict=True):
            stop.sizes[column] = size
    return stops


def _latest(stream: Stream) -> list[Stop]:
    records = list(stream.records(max(stream.ledger.seq - LATEST_EVENTS, 0)))
    stops = [Stop(records[0].seq, codec.decode(records[0]).at)]
    for kind, grouped in groupby((r for r in records[1:] if r.type in _VERBS), lambda r: r.type):
        run = list(grouped)
        stops[-1].seq = run[0].seq - 1
        stops.append(Stop(run[-1].seq, codec.decode(run[-1]).at, happened={_VERBS[kind]: len(run)}))
    stops[-1].seq = stream.ledger.seq
    return stops
