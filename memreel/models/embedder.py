"""Text to unit vectors.

Each text is read on its own. In a batch, int8 scales and padding would let its neighbours move
its vector, and so let one user's words move another's scores.
"""

import json
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from memreel.errors import ModelUnavailable
from memreel.forking import cached_property
from memreel.models import hub, runtime
from memreel.models.centring import Centred
from memreel.models.hosted import HostedEmbedder
from memreel.models.protocols import Embedder, Floats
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

_TUNED_FOR = {Path(model).name for model in (*ONNX_COPIES, *BERT_TOKENS)}
"""The presets' embedders, under any path. The thresholds were set with these."""
_POOLING_FILE = "1_Pooling/config.json"
_POOLINGS: dict[str, Callable[[Any], Any]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}


def embedder_for(settings: Embedding) -> Embedder:
    make = HostedEmbedder if settings.is_hosted else SentenceEmbedder
    if Path(settings.model).name in _TUNED_FOR:
        return make(settings)
    if settings.query_prefix == settings.text_prefix:
        return Centred(make(settings))
    as_queries = settings.model_copy(update={"text_prefix": settings.query_prefix})
    return Centred(make(settings), make(as_queries))


class SentenceEmbedder:
    def __init__(self, settings: Embedding) -> None:
        self._settings = settings
        self._source = ONNX_COPIES.get(settings.model, settings.model)
        self._onnx_file = ONNX_FILE if settings.model in ONNX_COPIES else _onnx_in(settings.model)

    @cached_property
    def revision(self) -> str:
        return hub.revision(self._source, self._onnx_file or "config.json")

    @property
    def files(self) -> tuple[str, tuple[str, ...]]:
        """Its repository or folder, and the files there that are known to be needed."""
        if self._onnx_file:
            return self._source, ("tokenizer.json", self._onnx_file)
        return self._source, hub.BERT_FILES if self._source in BERT_TOKENS else ("config.json",)

    def embed(self, texts: Sequence[str]) -> Floats:
        if not texts:
            return self.embed([""])[:0]
        return np.stack(self._vectors([self._settings.text_prefix + text for text in texts]))

    def embed_query(self, text: str) -> Floats:
        return self._vectors([self._settings.query_prefix + text])[0]

    def _vectors(self, texts: list[str]) -> list[Floats]:
        if self._onnx_file:
            read = _onnx(self._source, self._onnx_file, self._settings.pooling)
        else:
            read = (_bert if self._source in BERT_TOKENS else _sentence_transformer)(self._source)
        with hub.running(self._source):
            vectors = read([text[:MAX_CHARACTERS] for text in texts])
        return [np.asarray(vector / np.linalg.norm(vector), np.float32) for vector in vectors]


def _onnx_in(model: str) -> str | None:
    """A whole sentence-transformers folder may have more layers than its ONNX file holds."""
    folder = Path(model).expanduser()
    if (folder / "modules.json").is_file():
        return None
    names = (ONNX_FILE, "onnx/model.onnx", "model.onnx")
    return next((name for name in names if (folder / name).is_file()), None)


def _own_pooling(model: str) -> str:
    if not (path := Path(model, _POOLING_FILE).expanduser()).is_file():
        return "mean"
    with hub.loading(model):
        config = json.loads(path.read_bytes())
        switches = (key.removeprefix("pooling_mode_") for key, on in config.items() if on is True)
        modes = [mode.removesuffix("_tokens").removesuffix("_token") for mode in switches]
    named = config.get("pooling_mode") or "+".join(m for m in modes if m != "include_prompt")
    if str(named) not in _POOLINGS:
        raise ModelUnavailable(
            f"{path} asks for a pooling that memreel lacks; set embedding.pooling"
        )
    return str(named)


@hub.shared
def _onnx(model: str, filename: str, pooling: str) -> Callable[[list[str]], list[Any]]:
    tokenizer = hub.tokenizer(model)
    tokenizer.enable_truncation(ONNX_TOKENS)
    session = hub.onnx_session(model, filename, threads=1)
    inputs = [wanted.name for wanted in session.get_inputs()]
    pool = _POOLINGS[_own_pooling(model) if pooling == "auto" else pooling]

    def pooled(text: str) -> Any:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        [output] = session.run(None, {name: feed[name] for name in inputs})[0]
        return pool(output) if output.ndim == 2 else output

    return lambda texts: runtime.on_all_cores(pooled, texts)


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
