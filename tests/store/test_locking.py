"""The write lock and `filelock`, which earlier releases take, keep each other out."""

import pytest
from filelock import FileLock, Timeout

from memreel.log.locking import WriteLock


def test_either_keeps_the_other_out_until_the_outermost_block_ends(tmp_path):
    path = str(tmp_path / "lock")
    ours, theirs = WriteLock(path, timeout_s=0.01), FileLock(path, timeout=0)
    for _ in ("made by filelock", "taken directly"):
        with ours.held():
            with ours.held():
                pass
            with pytest.raises(Timeout):
                theirs.acquire()
        with theirs, pytest.raises(Timeout), ours.held():
            pass
