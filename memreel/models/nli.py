"""Natural language inference with a cross-encoder."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from memreel.errors import ModelUnavailable
from memreel.models import hub
from memreel.models.protocols import Inference
from memreel.settings.conflicts import Conflicts

PAIR_TOKENS = 192


class _Classifier(NamedTuple):
    tokenizer: Any
    network: Any
    columns: list[int]
    """Where each field of `Inference` is among the logits: models differ in the order."""


class CrossEncoderNli:
    def __init__(self, settings: Conflicts) -> None:
        self._model = settings.nli_model

    @property
    def revision(self) -> str:
        return hub.revision(self._model)

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        # One at a time: pairs are few, and padding would let a pair's neighbours move its scores.
        return [self._infer(premise, hypothesis) for premise, hypothesis in pairs]

    def _infer(self, premise: str, hypothesis: str) -> Inference:
        import torch

        tokenizer, network, columns = _load(self._model)
        with hub.running(self._model), torch.inference_mode():
            pair = tokenizer.encode(premise, hypothesis)
            logits = network(input_ids=torch.tensor([pair.ids])).logits[0]
            return Inference(*logits.softmax(0)[columns].tolist())


@hub.shared
def _load(model: str) -> _Classifier:
    from transformers import AutoModelForSequenceClassification

    network = hub.pretrained(AutoModelForSequenceClassification.from_pretrained, model).eval()
    columns = {label.lower(): column for column, label in network.config.id2label.items()}
    if columns.keys() != set(Inference._fields):
        raise ModelUnavailable(
            f"the model {model} does not tell contradiction, entailment and neutral apart; "
            "set conflicts.nli_model to an NLI classifier"
        )
    tokenizer = hub.tokenizer(model)
    tokenizer.enable_truncation(PAIR_TOKENS)
    return _Classifier(tokenizer, network, [columns[label] for label in Inference._fields])
