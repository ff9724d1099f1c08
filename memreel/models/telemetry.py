"""The libraries under the models report to their makers unless they are told not to."""

import os

SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")


def switch_off() -> None:
    """Each library reads its switch once, as it is imported. A user's own choice stands."""
    for name in SWITCHES:
        os.environ.setdefault(name, "1")
