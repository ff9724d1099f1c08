"""Settings of what is kept, and for how long."""

from pydantic import Field

from memreel.settings.section import Section

MAX_DAYS = 36_500


class Privacy(Section):
    redact: bool = True
    """Replace keys, passwords in URLs and card numbers by a marker before anything is written."""
    turn_days: float | None = Field(None, gt=0, le=MAX_DAYS)
    """A sleep erases the turns and queries that are this old. Memories that still last stay."""
    max_days: float | None = Field(None, gt=0, le=MAX_DAYS)
    """A sleep erases all that was said this long ago, with its memories, pinned or not."""
