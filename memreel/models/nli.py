"""Natural language inference with a DeBERTa-v3 cross-encoder."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from safetensors.numpy import load_file

from memreel.errors import ModelUnavailable
from memreel.models import hub
from memreel.models.deberta import MAX_TOKENS, Deberta, is_deberta_v3, softmax
from memreel.models.protocols import Inference
from memreel.settings.conflicts import Conflicts

_WEIGHTS = Path(__file__).parent / "weights"
ADAPTERS = {
    "cross-encoder/nli-deberta-v3-xsmall": _WEIGHTS / "referee.safetensors",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": _WEIGHTS / "multilingual-referee.safetensors",
}
"""As published, these models call nearly any two similar facts a contradiction. With the changes
that `scripts/training` makes, they do so only if the hypothesis ends the premise."""


class _Classifier(NamedTuple):
    tokenizer: Any
    network: Deberta
    columns: list[int]
    """Where each field of `Inference` is among the logits: models differ in the order."""


class CrossEncoderNli:
    def __init__(self, settings: Conflicts, adapter: Path | None = None) -> None:
        """`adapter` is a file of low-rank changes to the model's weights."""
        self._model, self._adapter = settings.nli_model, adapter

    @property
    def revision(self) -> str:
        return hub.revision(self._model) + (f"+{self._adapter.stem}" if self._adapter else "")

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        # One at a time: pairs are few, and padding would let a pair's neighbours move its scores.
        return [self._infer(premise, hypothesis) for premise, hypothesis in pairs]

    def _infer(self, premise: str, hypothesis: str) -> Inference:
        tokenizer, network, columns = _load(self._model, self._adapter)
        with hub.running(self._model):
            logits = network.logits(tokenizer.encode(premise, hypothesis).ids)
            return Inference(*softmax(logits)[columns].tolist())


@hub.shared
def _load(model: str, adapter: Path | None) -> _Classifier:
    with hub.loading(model):
        config = json.loads(hub.fetch(model, "config.json").read_bytes())
        columns = {label.lower(): int(n) for n, label in config.get("id2label", {}).items()}
        if not is_deberta_v3(config) or columns.keys() != set(Inference._fields):
            raise ModelUnavailable(
                f"the model {model} is not a DeBERTa-v3 that tells contradiction, entailment and "
                "neutral apart; set conflicts.nli_model to one, such as "
                "cross-encoder/nli-deberta-v3-base"
            )
        changes = load_file(adapter) if adapter else {}
        network = Deberta(config, hub.fetch(model, "model.safetensors"), changes)
    tokenizer = hub.tokenizer(model)
    tokenizer.enable_truncation(MAX_TOKENS)
    return _Classifier(tokenizer, network, [columns[label] for label in Inference._fields])
