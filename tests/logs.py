"""Records, entries and a hand-driven writer, for testing a log without a store around it."""

import json
import time
from datetime import UTC, datetime

from memreel.events import codec
from memreel.events.envelope import Draft
from memreel.events.intake import TurnRecorded
from memreel.events.operation import Erased
from memreel.log.protocol import Entry

NOON = datetime(2025, 3, 3, 12, tzinfo=UTC)
PATIENCE_S = 90


def eventually(condition, patience_s=PATIENCE_S):
    """The first true value. The limit is generous: only a failing test waits it out."""
    deadline = time.monotonic() + patience_s
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return found


def entry(user_id, turn_id, content="hello"):
    body = json.dumps({"user_id": user_id, "id": turn_id, "content": content})
    return Entry(user_id, turn_id, body.encode())


class Chain:
    """One user's stream, sealed an event at a time."""

    def __init__(self, user_id):
        self.user_id = user_id
        self.records = []

    def turn(self, content="hello"):
        return self._next(TurnRecorded(id=f"t{len(self.records)}", role="user", content=content))

    def erasure(self, *seqs, whole_user=False):
        return self._next(Erased(command="erase", seqs=seqs, whole_user=whole_user))

    def _next(self, data):
        previous = codec.hash_of(self.records[-1]) if self.records else codec.GENESIS
        place = {"user_id": self.user_id, "seq": len(self.records) + 1, "previous": previous}
        self.records.append(codec.seal(Draft(data, NOON), **place, recorded_at=NOON))
        return self.records[-1]


def lease_of(writer, user_id, deliveries=0):
    """The user's lease, and its next deliveries once there are any, if some are expected."""

    def polled():
        for lease, delivered in writer.poll(0.05).items():
            if lease.owns(user_id) and len(delivered) >= deliveries:
                return lease, delivered
        return None

    return eventually(polled)


def bodies(deliveries):
    return [delivery.body for delivery in deliveries]
