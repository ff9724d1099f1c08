"""All settings, as one model.

From weakest to strongest: defaults, the preset, a TOML file, `MEMREEL_*` variables, arguments.
"""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import JsonValue, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from memreel.errors import InvalidInput, explain
from memreel.settings import conflicts, fusion, retention, search, sensory
from memreel.settings.conflicts import Conflicts
from memreel.settings.fusion import Fusion
from memreel.settings.kafka import Kafka
from memreel.settings.llm import Llm
from memreel.settings.privacy import Privacy
from memreel.settings.retention import Decay, Summary
from memreel.settings.search import Search
from memreel.settings.section import Preset
from memreel.settings.sensory import Compression, Embedding, Segmentation
from memreel.settings.worker import Worker


class Settings(BaseSettings):
    """Make one with `Settings.load`, which also applies the preset and the file."""

    model_config = SettingsConfigDict(
        env_prefix="MEMREEL_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    preset: Preset = "default"
    embedding: Embedding = Embedding()
    compression: Compression = Compression()
    segmentation: Segmentation = Segmentation()
    summary: Summary = Summary()
    conflicts: Conflicts = Conflicts()
    fusion: Fusion = Fusion()
    decay: Decay = Decay()
    search: Search = Search()
    privacy: Privacy = Privacy()
    llm: Llm = Llm()
    worker: Worker = Worker()
    kafka: Kafka = Kafka()

    @classmethod
    def load(cls, config: str | Path | None = None, **overrides: Any) -> "Settings":
        """`config` is a TOML file, by default `$MEMREEL_CONFIG`; `overrides` go by section."""
        try:
            chosen = _merged(_read(config), EnvSettingsSource(cls)(), overrides)
            preset = cls(preset=chosen.get("preset", "default")).preset
            sections = (sensory, retention, conflicts, fusion, search)
            return cls(**_merged(*(part.PRESETS.get(preset, {}) for part in sections), chosen))
        except ValidationError as error:
            raise InvalidInput(f"bad setting {explain(error)}") from None
        except SettingsError as error:
            raise InvalidInput(f"bad setting: {error}") from None

    def sleeping_when_idle(self, default_s: float) -> "Settings":
        """With a default for `worker.sleep_when_idle_s`. One that was given stands, even None."""
        if "sleep_when_idle_s" in self.worker.model_fields_set:
            return self
        worker = self.worker.model_copy(update={"sleep_when_idle_s": default_s})
        return self.model_copy(update={"worker": worker})

    def logged(self) -> dict[str, JsonValue]:
        """The settings that shape decisions. Secrets and addresses are not among them."""
        shaping = self.model_dump(mode="json", exclude={"search", "llm", "worker", "kafka"})
        return shaping | {"llm": {"model": self.llm.model}}


def _read(config: str | Path | None) -> dict[str, Any]:
    if not (path := config or os.environ.get("MEMREEL_CONFIG")):
        return {}
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InvalidInput(f"cannot read the settings in {path}: {error}") from None


def _merged(*layers: dict[str, Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            both = isinstance(value, dict) and isinstance(below, dict)
            merged[key] = below | value if both else value
    return merged
