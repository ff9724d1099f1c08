"""Models that load nothing and answer at once."""

import math
import re
from zlib import crc32

import numpy as np

from memreel.models import Models
from memreel.models.protocols import Inference
from memreel.settings import Settings
from memreel.text.tokens import count_tokens

WORD = re.compile(r"\w+")


def words(text):
    return WORD.findall(text.lower())


class FakeEmbedder:
    """A hashed bag of words: texts are as similar as the words they share."""

    def __init__(self, revision="fake-embedder", dimensions=384):
        self.revision = revision
        self.dimensions = dimensions

    def embed(self, texts):
        vectors = [self.embed_query(text) for text in texts]
        return np.array(vectors, np.float32).reshape(len(texts), self.dimensions)

    def embed_query(self, text):
        buckets = [crc32(word.encode()) % self.dimensions for word in words(text[:4096])]
        counts = np.bincount(buckets or [0], minlength=self.dimensions)
        return (counts / np.linalg.norm(counts)).astype(np.float32)


class FakeScorer:
    """Keeps the longer words; a text attends to earlier ones by the words they share."""

    revision = "fake-scorer"

    def keep(self, texts, rate):
        return [self._longest([word.span() for word in WORD.finditer(t)], rate) for t in texts]

    def attention(self, texts, *, joint):
        bags = [set(words(text)) for text in texts]
        paid = np.tril([[0.1 + len(a & b) for b in bags] for a in bags], -1)
        return (paid / paid.sum(axis=1, keepdims=True).clip(0.1)).astype(np.float32)

    @staticmethod
    def _longest(spans, rate):
        return sorted(sorted(spans, key=lambda s: s[0] - s[1])[: math.ceil(rate * len(spans))])


class FakeNli:
    """Entailment where the premise has every word of the hypothesis; else what it is told."""

    revision = "fake-nli"

    def __init__(self, otherwise=Inference(0.95, 0.01, 0.04)):  # noqa: B008
        # Real NLI models, too, call nearly any two similar facts a contradiction.
        self.otherwise = otherwise

    def infer(self, pairs):
        entailed = Inference(0.01, 0.98, 0.01)
        return [
            entailed if set(words(hypothesis)) <= set(words(premise)) else self.otherwise
            for premise, hypothesis in pairs
        ]


class FakeTokens:
    def count(self, text):
        return count_tokens(text)


def fake_models(settings=None, **replacements):
    fakes = {
        "embedder": FakeEmbedder(),
        "scorer": FakeScorer(),
        "nli": FakeNli(),
        "tokens": FakeTokens(),
    }
    return Models(settings or Settings(), **fakes | replacements)
