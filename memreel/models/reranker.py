"""A cross-encoder, which reads a question and a text together."""

from collections.abc import Sequence
from typing import Any

from memreel.models import hub

MAX_PAIR_TOKENS = 256
BATCH = 16


@hub.shared
def _load(name: str) -> tuple[Any, Any]:
    hub.require("torch", extra="torch", purpose="a reranker")
    with hub.loading(name):
        from transformers import AutoModelForSequenceClassification

    model = hub.pretrained(AutoModelForSequenceClassification.from_pretrained, name)
    tokenizer = hub.tokenizer(name)
    tokenizer.enable_truncation(MAX_PAIR_TOKENS)
    tokenizer.enable_padding(pad_id=model.config.pad_token_id)
    return tokenizer, model.eval()


class Reranker:
    """It runs on torch, which a search otherwise never imports."""

    def __init__(self, name: str) -> None:
        self.name = name

    def score(self, question: str, texts: Sequence[str]) -> list[float]:
        """For each text, the log-odds that it answers the question."""
        tokenizer, model = _load(self.name)
        import torch

        scores: list[float] = []
        with hub.running(self.name), torch.inference_mode():
            for start in range(0, len(texts), BATCH):
                pairs = tokenizer.encode_batch(
                    [(question, t) for t in texts[start : start + BATCH]]
                )
                logits = model(
                    input_ids=torch.tensor([pair.ids for pair in pairs]),
                    attention_mask=torch.tensor([pair.attention_mask for pair in pairs]),
                    token_type_ids=torch.tensor([pair.type_ids for pair in pairs]),
                ).logits
                scores += logits[:, -1].tolist()
        return scores
