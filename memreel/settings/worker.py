"""Settings of the writer, and of waiting for it."""

from pydantic import Field

from memreel.settings.section import Section


class Worker(Section):
    threads: int = Field(16, ge=1)
    """How many users' steps may be under way at once."""
    sleep_when_idle_s: float | None = Field(None, gt=0)
    """Sleep a user this long after their last turn. `serve`, `mcp` and `worker` default to 300."""
    retry_delay_s: float = Field(0.5, ge=0)
    """The wait after a step's first failure. It doubles with each further one."""
    pickup_timeout_s: float = Field(30, gt=0)
    """How long a command may wait in an inbox that is not moving."""
    stall_timeout_s: float = Field(900, gt=0)
    """How long a flush or a sleep may go without a new event. A first run downloads models."""
    cached_rows: int = Field(50_000, ge=1)
    """Past this many turns and memories in RAM, the coldest users are dropped."""
    snapshot_events: int = Field(2_000, ge=1)
    """A user's fold is saved once it is this many events past its last snapshot."""
