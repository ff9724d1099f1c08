"""The heads and the judge together: the judge must learn from the mistakes that the heads make."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
from safetensors.numpy import save_file

from memreel.models.protocols import Embedder
from memreel.reading import corpus, heads
from memreel.reading.heads import WEIGHTS, Heads
from memreel.reading.judge import Statement, features
from scripts.training import judge, words
from scripts.training.pairs import FOLDS, Pair, fold


class Unseen(NamedTuple):
    """A pair, as read by heads that had not met it."""

    pair: Pair
    embedder: str
    features: list[float]


class _WordsOnly:
    """Stands for the embedders that know less than the presets' do: the judge serves them too."""

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        vectors = np.zeros((len(texts), 256), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            vector[[crc32(word.encode()) % 256 for word in re.findall(r"\w+|$", text.lower())]] = 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def train(shipped: Mapping[str, Embedder]) -> list[Unseen]:
    """Writes the weights. The first embedder is for English, and the second for every language."""
    embedders = {**shipped, "words": _WordsOnly()}
    examples, cutting = corpus.examples(), list(words.cutting_examples())
    labels = words.labels_of(examples + cutting)
    folds = np.array([fold(example.thread) for example in examples])
    texts = [example.text for example in examples]
    vectors = {name: embedder.embed(texts) for name, embedder in embedders.items()}
    is_foreign = np.array([not example.is_english for example in examples])
    readable = {name: ~is_foreign | (n == 1) for n, name in enumerate(embedders)}

    def fitted(name: str, chosen: np.ndarray) -> heads.Meaning:
        rows = np.flatnonzero(chosen)
        return heads.fit([examples[n] for n in rows], vectors[name][rows], labels)

    by_words, by_meaning, unseen, halves = [], [], [], []
    for k in range(FOLDS):
        grams, tensors = words.train([e for e in examples + cutting if fold(e.thread) != k], labels)
        blind = Heads(labels, grams, tensors)
        meanings = {name: fitted(name, folds != k) for name in embedders}
        halves.append((grams, tensors, meanings))
        for name in shipped:
            meaning, rows = meanings[name], np.flatnonzero((folds == k) & readable[name])
            unseen += [examples[n] for n in rows]
            by_words += [blind.logits(texts[n]) for n in rows]
            by_meaning += list(vectors[name][rows] @ meaning.weight + meaning.bias)
    blend = {"blend": words.blend(unseen, np.array(by_words), np.array(by_meaning), labels)}

    read = []
    for k, (grams, tensors, meanings) in enumerate(halves):
        drawn = judge.drawn([line for line in corpus.lines() if fold(line.thread) == k])
        blind = Heads(labels, grams, tensors | blend)
        for n, (name, embedder) in enumerate(embedders.items()):
            own = [pair for pair in drawn if n == 1 or pair.line.is_english]
            said = _statements(own, embedder, blind, meanings[name])
            read += [Unseen(p, name, features(said[p.older], said[p.newer])) for p in own]

    grams, tensors = words.train(examples + cutting, labels)
    (WEIGHTS / "embedders").mkdir(parents=True, exist_ok=True)
    names = json.dumps({"labels": labels, "grams": grams}, ensure_ascii=False)
    (WEIGHTS / "words.json").write_text(names, encoding="utf-8")
    save_file(tensors | blend, WEIGHTS / "words.safetensors")
    for name in shipped:
        meaning = fitted(name, folds >= 0)._asdict()
        save_file(meaning, WEIGHTS / "embedders" / f"{name}.safetensors")
    rows = np.array([one.features for one in read], np.float32)
    save_file(judge.train(rows, [one.pair.ends for one in read]), WEIGHTS / "judge.safetensors")
    return read


def _statements(
    drawn: list[Pair], embedder: Embedder, blind: Heads, meaning: heads.Meaning
) -> dict[str, Statement]:
    texts = sorted({text for pair in drawn for text in pair[:2]})
    return {
        text: Statement.of(
            text,
            blind.scores(text, vector @ meaning.weight + meaning.bias),
            vector - meaning.centre,
        )
        for text, vector in zip(texts, embedder.embed(texts), strict=True)
    }
