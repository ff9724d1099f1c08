"""Text to unit vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memreel.models import hub
from memreel.settings.sensory import Embedding

REPO, FILE = "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"


@hub.shared
def _load() -> tuple[Any, Any]:
    tokenizer = hub.tokenizer(REPO)
    tokenizer.enable_truncation(256)
    return tokenizer, hub.onnx_session(REPO, FILE, threads=1)


class OnnxEmbedder:
    @property
    def revision(self) -> str:
        return hub.revision(REPO, FILE)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.array([self.embed_query(t) for t in texts], np.float32).reshape(len(texts), 384)

    def embed_query(self, text: str) -> NDArray[np.float32]:
        tokenizer, session = _load()
        ids = np.array([tokenizer.encode(text[:4096]).ids])
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = session.run(None, feed)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)


def embedder_for(settings: Embedding) -> OnnxEmbedder:
    return OnnxEmbedder()
