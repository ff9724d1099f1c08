"""A token classifier of the BERT family on torch: for a GPU, for float32, or for XLM-RoBERTa."""

import threading
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForTokenClassification

from memreel.models import hub, runtime
from memreel.models.protocols import ATTENTION_LAYERS, Encoding


class TorchBert:
    def __init__(self, model: str, *, exact: bool) -> None:
        on_gpu = runtime.has_gpu()
        is_halved = on_gpu and not exact and torch.cuda.is_bf16_supported(including_emulation=False)
        dtype = torch.bfloat16 if is_halved else torch.float32
        load = AutoModelForTokenClassification.from_pretrained
        self._network = hub.pretrained(load, model, dtype=dtype).to("cuda" if on_gpu else "cpu")
        self._lock = threading.Lock()

    def encode(self, texts: Sequence[Sequence[int]]) -> list[Encoding]:
        # One at a time: padding would cost more than batching saves, and move the last bits.
        with self._lock, torch.inference_mode():
            return [self._encode(ids) for ids in texts]

    def _encode(self, ids: Sequence[int]) -> Encoding:
        network = self._network
        output = network(torch.tensor([ids], device=network.device), output_hidden_states=True)
        layers = [layer.attention.self for layer in network.base_model.encoder.layer]
        last = list(zip(layers, output.hidden_states, strict=False))[-ATTENTION_LAYERS:]
        shape = (len(ids), len(last), network.config.num_attention_heads, -1)
        queries = torch.stack([layer.query(hidden[0]) for layer, hidden in last], 1)
        keys = torch.stack([layer.key(hidden[0]) for layer, hidden in last], 1)
        return Encoding(*map(_array, (output.logits[0], queries.view(shape), keys.view(shape))))


def _array(tensor: Any) -> Any:
    return tensor.float().cpu().numpy()
