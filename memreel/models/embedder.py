"""Text to unit vectors.

Each text is read on its own. In a batch, int8 scales and padding would let its neighbours move
its vector, and so let one user's words move another's scores.
"""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from memreel.models import hub, runtime
from memreel.models.protocols import Floats
from memreel.settings.sensory import Embedding

ONNX_COPIES = {"sentence-transformers/all-MiniLM-L6-v2": "Xenova/all-MiniLM-L6-v2"}
"""The models that run without torch, and where their int8 copies are published."""
ONNX_FILE = "onnx/model_quantized.onnx"
ONNX_TOKENS = 256
"""Where sentence-transformers cuts a text for this model."""
BERT_TOKENS = {"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": 128}
"""The models that memreel itself runs in int8, also without torch, and where each cuts a text."""
MAX_CHARACTERS = 32_000
"""Past any model's window. It spares the tokenizer the rest of a pasted document."""


class SentenceEmbedder:
    def __init__(self, settings: Embedding) -> None:
        self._settings = settings
        self._source = ONNX_COPIES.get(settings.model, settings.model)
        self._is_onnx = settings.model in ONNX_COPIES or (
            Path(settings.model, ONNX_FILE).expanduser().is_file()
            and not Path(settings.model, "modules.json").expanduser().is_file()
        )

    @property
    def revision(self) -> str:
        return hub.revision(self._source, ONNX_FILE if self._is_onnx else "config.json")

    def embed(self, texts: Sequence[str]) -> Floats:
        if not texts:
            return self.embed([""])[:0]
        return np.stack(self._vectors([self._settings.text_prefix + text for text in texts]))

    def embed_query(self, text: str) -> Floats:
        return self._vectors([self._settings.query_prefix + text])[0]

    def _vectors(self, texts: list[str]) -> list[Floats]:
        load = _bert if self._source in BERT_TOKENS else _sentence_transformer
        read = (_onnx if self._is_onnx else load)(self._source)
        with hub.running(self._source):
            vectors = read([text[:MAX_CHARACTERS] for text in texts])
        return [np.asarray(vector / np.linalg.norm(vector), np.float32) for vector in vectors]


@hub.shared
def _onnx(model: str) -> Callable[[list[str]], list[Any]]:
    tokenizer = hub.tokenizer(model)
    tokenizer.enable_truncation(ONNX_TOKENS)
    session = hub.onnx_session(model, ONNX_FILE, threads=1)

    def mean_of_tokens(text: str) -> Any:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return session.run(None, feed)[0][0].mean(axis=0)

    return lambda texts: runtime.on_all_cores(mean_of_tokens, texts)


@hub.shared
def _bert(model: str) -> Callable[[list[str]], list[Any]]:
    from memreel.models.bert import Int8Bert

    tokenizer = hub.tokenizer(model)
    tokenizer.enable_truncation(BERT_TOKENS[model])
    with hub.loading(model):
        network = Int8Bert(model)
    return lambda texts: network.means([tokenizer.encode(text).ids for text in texts])


@hub.shared
def _sentence_transformer(model: str) -> Callable[[list[str]], list[Any]]:
    hub.require("sentence_transformers", extra="sentence-transformers", purpose=model)
    from sentence_transformers import SentenceTransformer

    network = hub.pretrained(SentenceTransformer, model)
    lock = threading.Lock()  # its tokenizer changes its own settings on each call

    def encode(texts: list[str]) -> list[Any]:
        with lock:
            return list(network.encode(texts, batch_size=1, show_progress_bar=False))

    return encode
