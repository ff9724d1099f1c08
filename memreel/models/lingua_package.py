"""The `llmlingua` package as the compressor. It is the reference for memreel's own pass."""

import random
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from memreel.events.base import Span
from memreel.models import hub, runtime
from memreel.models.scorer import LinguaScorer

_lock = threading.Lock()


class PackageScorer(LinguaScorer):
    """The package gives no attention, so that still comes from memreel's own pass."""

    @property
    def revision(self) -> str:
        return f"llmlingua/{super().revision}"

    def keep(self, texts: Sequence[str], rate: float) -> list[list[Span]]:
        package = _package(self._model)
        with hub.running(self._model), _lock:
            return [_keep(package, text, rate) for text in texts]


def _keep(package: Any, text: str, rate: float) -> list[Span]:
    # The package raises on a text without one word that it knows, such as emoji alone.
    known = set(package.tokenizer.encode(text)) - set(package.tokenizer.all_special_ids)
    if rate == 1 or not known:
        return [(0, len(text))] if text else []
    result = package.compress_prompt(
        text, rate=rate, return_word_label=True, word_sep="\n", label_sep=" "
    )
    return list(_located(text, result["fn_labeled_original_prompt"].split("\n")))


def _located(text: str, labelled_words: list[str]) -> Iterator[Span]:
    """The package answers with words, and an event holds their places."""
    place = 0
    for word, _, label in (line.rpartition(" ") for line in labelled_words):
        if (start := text.find(word, place)) >= 0:
            place = start + len(word)
            if label == "1":
                yield start, place


@hub.shared
def _package(model: str) -> Any:
    hub.require("llmlingua", extra="llmlingua", purpose="this compression.compressor")
    import torch
    from llmlingua import PromptCompressor

    # It reseeds the global generators, which belong to the application.
    states = random.getstate(), np.random.get_state()
    try:
        with hub.loading(model), torch.random.fork_rng():
            return PromptCompressor(
                model,
                device_map="cuda" if runtime.has_gpu() else "cpu",
                model_config={"trust_remote_code": False, "revision": hub.COMMITS.get(model)},
                use_llmlingua2=True,
            )
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
