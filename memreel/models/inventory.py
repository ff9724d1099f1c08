"""The models that some settings need: which are on this machine, and whether they work."""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from memreel.errors import MemreelError, ModelUnavailable
from memreel.events.base import Frozen
from memreel.models import Models, hub
from memreel.models.embedder import SentenceEmbedder
from memreel.models.student import Student
from memreel.settings import Settings

_SAMPLE = "I keep bees."


class Stocked(Frozen):
    model: str
    purpose: str
    state: Literal["present", "missing", "hosted", "works", "broken"]
    size_bytes: int
    fault: str | None = None


class Need(NamedTuple):
    model: str
    purpose: str
    files: tuple[str, ...]
    """Empty for a hosted model. A library that loads the model may want more."""
    run: Callable[[], object]

    def listed(self) -> Stocked:
        with hub.loading(self.model):
            paths = [hub.held(self.model, name) for name in self.files]
        return Stocked(
            model=self.model,
            purpose=self.purpose,
            state="hosted" if not paths else "present" if all(paths) else "missing",
            size_bytes=sum(path.stat().st_size for path in paths if path),
        )

    def tried(self, *, download: bool) -> Stocked:
        if not download and (listed := self.listed()).state == "missing":
            return listed
        try:
            for name in self.files:
                _require_whole(hub.fetch(self.model, name))
            self.run()
        except MemreelError as error:
            return self.listed().model_copy(update={"state": "broken", "fault": str(error)})
        return self.listed().model_copy(update={"state": "works"})


def needs(settings: Settings, models: Models) -> Iterator[Need]:
    embedding = settings.embedding
    source, files = (
        (embedding.model, ()) if embedding.is_hosted else SentenceEmbedder(embedding).files
    )
    yield Need(source, "embedding", files, lambda: models.embedder.embed([_SAMPLE]))
    for name in settings.search.tokenizers:
        yield Need(name, "counting tokens", ("tokenizer.json",), partial(hub.tokenizer, name))
    segmentation = settings.segmentation
    is_asked = settings.compression.enabled or (segmentation.enabled and segmentation.attention)
    if is_asked and not isinstance(models.scorer, Student):  # which comes with the package
        keep = partial(models.scorer.keep, [_SAMPLE], settings.compression.rate)
        yield Need(settings.compression.model, "compression and topics", hub.BERT_FILES, keep)
    if settings.conflicts.enabled:
        infer = partial((models.referee or models.nli).infer, [(_SAMPLE, _SAMPLE)])
        yield Need(settings.conflicts.nli_model, "conflicts", hub.BERT_FILES, infer)
    if settings.search.reranker and models.reranker:
        score = partial(models.reranker.score, _SAMPLE, [_SAMPLE])
        yield Need(settings.search.reranker, "reranking", ("config.json", "tokenizer.json"), score)


def _require_whole(path: Path) -> None:
    """The hub's cache names a large file by its SHA-256, and a damaged one may still load."""
    if re.fullmatch("[0-9a-f]{64}", (blob := path.resolve()).name):
        with blob.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != blob.name:
                raise ModelUnavailable(
                    f"{blob} is damaged; delete it and run `memreel models fetch`"
                )
