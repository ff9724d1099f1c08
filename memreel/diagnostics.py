"""memreel's own log lines. They hold ids and numbers, never a user's text."""

import logging
import traceback
from pathlib import Path

import structlog

# Bound to the standard library's logger, so the host decides where lines go. Unconfigured,
# structlog would print to stdout, which belongs to `--json` and to MCP.
logger: structlog.stdlib.BoundLogger = structlog.wrap_logger(
    logging.getLogger("memreel"),
    wrapper_class=structlog.stdlib.BoundLogger,
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.processors.LogfmtRenderer(key_order=["event"]),
    ],
)


def whereabouts(error: BaseException) -> str:
    """A traceback without the message, which another library may have filled with a user's text."""
    frames = reversed(traceback.extract_tb(error.__traceback__))
    return " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
