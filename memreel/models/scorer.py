"""LLMLingua-2: which words are worth keeping, and which earlier turns a turn attends to."""

import json
import threading
from collections import OrderedDict
from collections.abc import Sequence
from hashlib import blake2b
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memreel.events.base import Span
from memreel.models import hub, runtime
from memreel.models.protocols import Encoder, Encoding, Floats
from memreel.settings.sensory import Compression, Precision

WINDOW_TOKENS = 510
"""The model's 512 positions, less the marks at both ends."""
ATTENDING_TOKENS = 16
"""A turn attends with the tokens most worth keeping, so a long one cannot drown the rest."""
REMEMBERED_TURNS = 512
"""Enough for many users' buffers, in 100 MB at most. A miss costs time and changes nothing."""


class _Heads(NamedTuple):
    """By token, layer, head and dimension."""

    queries: NDArray[np.float16]
    keys: NDArray[np.float16]


class LinguaScorer:
    def __init__(self, settings: Compression) -> None:
        self._model, self._precision = settings.model, settings.precision
        self._remembered: OrderedDict[bytes, _Heads] = OrderedDict()
        self._lock = threading.Lock()

    @property
    def revision(self) -> str:
        return hub.revision(self._model)

    def keep(self, texts: Sequence[str], rate: float) -> list[list[Span]]:
        with hub.running(self._model):
            tokens = self._tokenize(texts)
            encodings = self._read([each.ids for each in tokens])
            for text, encoding in zip(texts, encodings, strict=True):
                self._remember(text, encoding)
            return [_best_words(t, e.logits, rate) for t, e in zip(tokens, encodings, strict=True)]

    def attention(self, texts: Sequence[str], *, joint: bool) -> Floats:
        with hub.running(self._model):
            return _shares(self._read_as_one(texts) if joint else self._recall(texts))

    def _tokenize(self, texts: Sequence[str]) -> list[Any]:
        tokenizer = _tokenizer(self._model)
        return [tokenizer.encode(text, add_special_tokens=False) for text in texts]

    def _read(self, texts: Sequence[Sequence[int]]) -> list[Encoding]:
        """Window by window, and without the marks: they are sinks that draw most attention."""
        opening, closing = _tokenizer(self._model).encode("").ids
        starts = [range(0, len(ids) or 1, WINDOW_TOKENS) for ids in texts]
        windows = [
            [opening, *ids[start : start + WINDOW_TOKENS], closing]
            for ids, own in zip(texts, starts, strict=True)
            for start in own
        ]
        encodings = iter(_encoder(self._model, self._precision).encode(windows))
        return [_joined(list(islice(encodings, len(own)))) for own in starts]

    def _read_as_one(self, texts: Sequence[str]) -> list[_Heads]:
        ids = [each.ids for each in self._tokenize(texts)]
        cap = _fair_share([len(own) for own in ids], WINDOW_TOKENS)
        ids = [own[:cap] for own in ids]
        [whole] = self._read([[token for own in ids for token in own]])
        cuts = np.cumsum([len(own) for own in ids])[:-1]
        return list(map(_Heads, *(np.split(part.astype(np.float16), cuts) for part in whole[1:])))

    def _recall(self, texts: Sequence[str]) -> list[_Heads]:
        with self._lock:
            heads = {text: self._remembered.get(_key(text)) for text in texts}
        missing = [text for text, found in heads.items() if found is None]
        encodings = self._read([each.ids for each in self._tokenize(missing)])
        fresh = {t: self._remember(t, e) for t, e in zip(missing, encodings, strict=True)}
        return [heads[text] or fresh[text] for text in texts]

    def _remember(self, text: str, encoding: Encoding) -> _Heads:
        best = np.argsort(-_keep_probabilities(encoding.logits), kind="stable")[:ATTENDING_TOKENS]
        heads = _Heads(*(part[best].astype(np.float16) for part in encoding[1:]))
        with self._lock:
            self._remembered.pop(_key(text), None)
            self._remembered[_key(text)] = heads
            if len(self._remembered) > REMEMBERED_TURNS:
                self._remembered.popitem(last=False)
        return heads


def _key(text: str) -> bytes:
    # Not the text itself, which would linger here after it was erased.
    return blake2b(text.encode()).digest()


def _joined(windows: list[Encoding]) -> Encoding:
    fields = zip(*windows, strict=True)
    return Encoding(*(np.concatenate([part[1:-1] for part in field]) for field in fields))


def _fair_share(lengths: list[int], total: int) -> int:
    """The largest cap on each length under which they add up to `total` at most."""
    fitting = (cap for cap in range(total, 0, -1) if np.minimum(lengths, cap).sum() <= total)
    return next(fitting, 1)


def _keep_probabilities(logits: Floats) -> Floats:
    return np.asarray(np.exp(logits[:, 1] - np.logaddexp(logits[:, 0], logits[:, 1])))


def _best_words(tokens: Any, logits: Floats, rate: float) -> list[Span]:
    """As the `llmlingua` package: mean probability per word, cut at a percentile of the tokens."""
    if not len(logits):
        return []
    _, firsts, lengths = np.unique(tokens.word_ids, return_index=True, return_counts=True)
    means = np.add.reduceat(_keep_probabilities(logits), firsts) / lengths
    cutoff = np.percentile(means.repeat(lengths), min(100, int(100 * (1 - rate) + 1)))
    kept = (means > cutoff) | (means == means.max()) | (rate == 1)
    offsets = tokens.offsets
    return [
        (offsets[first][0], offsets[first + length - 1][1])
        for first, length in zip(firsts[kept], lengths[kept], strict=True)
    ]


def _shares(turns: list[_Heads]) -> Floats:
    """Each token's attention to the tokens of earlier turns, averaged over its turn and heads."""
    lengths = np.array([len(turn.keys) for turn in turns])
    starts = lengths.cumsum() - lengths
    keys = np.concatenate([turn.keys for turn in turns]).transpose(1, 2, 3, 0)
    scaled = np.ascontiguousarray(keys, np.float32) / np.float32(keys.shape[2] ** 0.5)
    owners = np.arange(len(turns)).repeat(lengths)
    shares = np.zeros((len(turns), len(turns)), np.float32)
    for row in np.flatnonzero(lengths * starts):
        queries = turns[row].queries.astype(np.float32).transpose(1, 2, 0, 3)
        scores = queries @ scaled[..., : starts[row]]
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        paid = (weights / weights.sum(axis=-1, keepdims=True)).mean(axis=(0, 1, 2))
        shares[row] = np.bincount(owners[: starts[row]], paid, len(turns))
    return shares


_tokenizer = hub.shared(hub.tokenizer)


@hub.shared
def _encoder(model: str, precision: Precision) -> Encoder:
    with hub.loading(model):
        config = json.loads(hub.fetch(model, "config.json").read_bytes())
        is_plain_bert = config.get("architectures") == ["BertForTokenClassification"]
        if precision == "auto" and is_plain_bert and not runtime.has_gpu():
            from memreel.models.bert import Int8Classifier

            return Int8Classifier(model)
        hub.require("torch", extra="torch", purpose=f"{model} at this precision")
        from memreel.models.torch_bert import TorchBert

        return TorchBert(model, exact=precision == "float32")
