"""A format 1 folder for a run to start from. The released code wrote it, from `Client`'s talk."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from memreel.events.turn import Turn
from memreel.log.embedded import LOG_FILE
from memreel.projections.fingerprint import fingerprint
from tests.simulation.checks import require

ENDED = datetime(1990, 5, 27, 14, tzinfo=UTC)
FINGERPRINTS = {
    "ana": "7bdb369b7d893046b1bcd0b5bf218d186fa9a74e6f9b2b67ced1741569c13926",
    "ben": "d7456bf7098b433c3790523c35a57ada6b29d7e7bceecf5a46f703c10980168b",
}


def lay_down(folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("format_1.sqlite3"), folder / LOG_FILE)


def tell(oracle, stream):
    """What the folder holds, once that is known to be what the released code saw in it."""
    user_id = stream.user_id
    require(fingerprint(stream.state) == FINGERPRINTS[user_id], f"{user_id}'s past has changed")
    for row in stream.state.turns.values():
        oracle.note(Turn(**row._asdict(), user_id=user_id))
        oracle.checkpoints[row.seq] = dict(oracle.turns)
