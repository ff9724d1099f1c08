"""Two logs, one contract: `protocol` states it, `embedded` and `kafka` keep it."""

from pathlib import Path

from memreel.errors import InvalidInput, NotFound
from memreel.log.embedded import LOG_FILE, EmbeddedLog
from memreel.log.protocol import Log
from memreel.settings import Settings

KAFKA_SCHEME = "kafka://"


def open_log(location: str | Path, settings: Settings) -> Log:
    """A folder, made if need be, or `kafka://host:9092/prefix`."""
    if str(location).startswith(KAFKA_SCHEME):
        from memreel.log.kafka import KafkaLog  # a folder should not pay for the import

        return KafkaLog(str(location), settings.kafka)
    if "://" in str(location) or not str(location):
        raise InvalidInput("a store is a folder or kafka://host:port/prefix")
    return EmbeddedLog(Path(location).expanduser().absolute())


def require_store(location: str | Path) -> None:
    """For verbs that read: a mistyped folder should not become an empty store."""
    if "://" not in str(location) and not (Path(location).expanduser() / LOG_FILE).exists():
        raise NotFound(f"there is no store in {location}; `import` or `add` makes one")
