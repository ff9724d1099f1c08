"""Three brokers with replication 3, and three servers, are killed and frozen under a steady load.

No acknowledged turn may be lost or doubled, erased text must stay gone, and each fingerprint must
equal a rebuild's. A pause is a request's time from its first try, or a turn's until it is recorded.
The models and all time-outs are the defaults.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.command import report
from benchmarks.failover.drill import FAULTS, drill


def main() -> dict[str, Any]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--fault", action="append", choices=FAULTS, help="default: each once")
    parser.add_argument("--folder", type=Path, help="a new one, to keep the logs in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        figures = drill(arguments.folder or Path(scratch), arguments.fault or tuple(FAULTS))
    if figures["problems"]:
        sys.exit("\n".join(figures["problems"]))
    return figures


if __name__ == "__main__":
    report(main)
