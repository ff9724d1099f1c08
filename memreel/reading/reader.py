"""Reading a statement, with the heads that belong to one embedder."""

import os
import re
import threading
from hashlib import sha256
from typing import cast

import numpy as np
from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from memreel.events.reading import Category, Reading, Voice
from memreel.forking import delaying_fork
from memreel.models.protocols import Embedder, Floats
from memreel.reading import corpus, heads
from memreel.reading.heads import WEIGHTS, Meaning, Scores
from memreel.reading.judge import Statement
from memreel.reading.statements import without_preamble, words_alone
from memreel.text.scripts import is_latin
from memreel.text.tokens import count_tokens

OWN = 0.2
"""Words that are less likely than this to be the speaker's own are taken not to be."""
CLEAR = 0.3
"""An attribute is logged if it is this likely."""
PLAIN = 0.7
FOREIGN = 0.9
NOTE_TOKENS = 40
PROBE = "I keep two goats."
"""Its vector tells embedders apart that go by one name."""

_OF_ONESELF = ("identity", "constraint", "preference")
_ONESELF = re.compile(r"(?i)\b(?:i|im|ive|me|my|we|our|us)\b")
_readers: dict[tuple[str, int], "Reader"] = {}
_lock = threading.Lock()


class Reader:
    def __init__(self, meaning: Meaning) -> None:
        self._meaning = meaning

    def statement(self, text: str, vector: Floats, *, is_part: bool = False) -> Statement:
        """`is_part`: the vector is that of a longer text, and says only what that is near to."""
        scores = words_alone(text) if is_part else self._scores(text, vector)
        return Statement.of(text, scores, vector - self._meaning.centre)

    def _scores(self, text: str, vector: Floats) -> Scores:
        return heads.shipped().scores(text, vector @ self._meaning.weight + self._meaning.bias)

    def read(self, text: str, vector: Floats, *, is_framed: bool = False) -> Reading:
        """`is_framed`: the turn has shown that these are not the speaker's own words."""
        scores = self._scores(text, vector)
        if not (legible := bool(self._meaning.is_multilingual) or _is_english(text, scores)):
            scores = words_alone(text)
        elif scores.best("category") == "chatter":
            scores = _past_the_preamble(text) or scores
        voice, category = _voice(scores, is_framed), cast(Category, scores.best("category"))
        about = scores.best("attribute")
        is_clear = about != "none" and scores["attribute"][about] >= CLEAR
        confidence = scores["category"][category]
        if category in _OF_ONESELF and legible and _is_impersonal(text, scores):
            category = "knowledge"
        lasting = scores["span"]["years"] + scores["span"]["while"] / 2
        if voice != "own" and category != "chatter":
            category, is_clear = "knowledge" if voice == "quoted" else "chatter", False
            confidence = 1 - scores["voice"]["own"]
        return Reading(
            voice=voice,
            category=category,
            confidence=round(confidence, 2),
            about=about if is_clear else None,
            change=round(scores["change"]["yes"], 2),
            lasting=round(max(lasting, scores["category"]["constraint"]), 2),
            others=round(scores["subject"]["other"], 2),
            legible=legible,
        )


def _past_the_preamble(text: str) -> Scores | None:
    """A remark that leads up to a task or a taste makes the whole look like small talk."""
    scores = words_alone(said := without_preamble(text))
    is_standing = any(scores["category"][name] >= PLAIN for name in ("task", *_OF_ONESELF))
    return scores if said != text and is_standing else None


def _is_impersonal(text: str, scores: Scores) -> bool:
    """A note about oneself may leave out "I", but a paragraph does not."""
    is_long = count_tokens(text) > NOTE_TOKENS
    return is_long and scores.best("language") == "english" and not _ONESELF.search(text)


def _is_english(text: str, scores: Scores) -> bool:
    return is_latin(text) and scores["language"]["other"] < FOREIGN


def reader_for(embedder: Embedder, dimensions: int) -> Reader:
    """Heads are shipped for the presets' embedders, and fitted for any other on first use."""
    key = embedder.revision, dimensions
    if key not in _readers:
        with delaying_fork(), _lock:
            if key not in _readers:
                _readers[key] = Reader(_shipped(*key) or _fitted(embedder))
    return _readers[key]


def _voice(scores: Scores, is_framed: bool) -> Voice:
    voices = dict(scores["voice"])
    if voices.pop("own") >= OWN and not is_framed:
        return "own"
    return cast(Voice, max(voices, key=voices.__getitem__))


def _shipped(revision: str, dimensions: int) -> Meaning | None:
    name = heads.short_name(revision)
    paths = {path.stem: path for path in (WEIGHTS / "embedders").iterdir()}
    meaning = Meaning(**load_file(paths[name])) if name in paths else None
    return meaning if meaning and len(meaning.centre) == dimensions else None


def _fitted(embedder: Embedder) -> Meaning:
    """It embeds the whole corpus, so the result is kept for later processes, where it can be."""
    origin = (WEIGHTS / "words.json").read_bytes() + embedder.revision.encode()
    origin += np.rint(100 * embedder.embed([PROBE])).astype(np.int8).tobytes()
    path = user_cache_path("memreel") / f"heads-{sha256(origin).hexdigest()[:16]}.safetensors"
    try:
        return Meaning(**load_file(path))
    except (OSError, SafetensorError):
        examples = corpus.examples()
    vectors = embedder.embed([example.text for example in examples])
    meaning = heads.fit(examples, vectors, heads.shipped().labels)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        save_file(meaning._asdict(), draft := path.with_suffix(f".{os.getpid()}"))
        draft.replace(path)
    except (OSError, SafetensorError):
        pass  # a read-only home costs the next process time, and nothing else
    return meaning
