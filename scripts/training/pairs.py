"""Pairs of an older and a newer statement, drawn from the corpus's threads."""

import re
from collections.abc import Iterator
from random import Random
from typing import NamedTuple
from zlib import crc32

from memreel.reading import corpus
from memreel.reading.corpus import Line
from memreel.text.english.terms import keywords

FOLDS = 6
SEVERAL = {"task", "taste", "hobby", "trip", "appointment", "system", "project", "belongings"}
"""Attributes whose threads are each about another thing, so that none ends another's first line."""
ELABORATED = {"home", "job", "partner", "trip", "study", "intention"}
"""Attributes where one more fact often falls with the first, so its fate is not labelled."""
RELATED = [
    {"home", "household"},
    {"job", "study", "boss", "project"},
    {"taste", "favourite", "hobby", "diet", "habit", "routine", "intention"},
    {"tool", "system", "device", "provider"},
    {"vehicle", "commute"},
    {"children", "age"},
]
"""A change in one of these may well end a statement in another."""


class Pair(NamedTuple):
    older: str
    newer: str
    ends: bool
    kind: str
    """The newer line's mark, or how the pair was put together."""
    line: Line
    """The older line."""


def fold(thread: str) -> int:
    return crc32(thread.encode()) % FOLDS


def threads(lines: list[Line]) -> list[list[Line]]:
    found: dict[str, list[Line]] = {}
    for line in lines:
        found.setdefault(line.thread, []).append(line)
    return [thread for thread in found.values() if thread[0].mark in corpus.OPENING_MARKS]


def written(lines: list[Line]) -> Iterator[Pair]:
    """Each thread's first line against each later one."""
    for first, *later in threads(lines):
        for line in later:
            yield Pair(first.text, line.text, line.mark in ">=^", line.mark, first)


def implied(lines: list[Line], random: Random) -> Iterator[Pair]:
    """What follows from the marks: a move of mine leaves my sister's home and my past alone."""
    for first, *later in threads(lines):
        changes = [line for line in later if line.mark == ">"]
        if random.random() < 0.4:
            again = random.choice([first, *changes])
            yield Pair(again.text, again.text, False, "repeat", first)
        for line in later:
            if line.mark == "=":
                yield Pair(line.text, first.text, True, "=", line)
            elif line.mark in "+oO" and random.random() < 0.4:
                yield Pair(line.text, first.text, False, "reversed", line)
            is_apart = line.mark in "oOpM" or (
                line.mark == "+" and line.attribute not in ELABORATED
            )
            if changes and is_apart:
                yield Pair(line.text, random.choice(changes).text, False, "bystander", line)


def strangers(lines: list[Line], random: Random, each: int) -> Iterator[Pair]:
    """Lines of other threads, mostly ones that share a word or an attribute with the older."""
    words = {line: keywords(line.text) for line in lines}
    for older in (line for line in lines if line.mark in "*%@-" or random.random() < 0.15):
        others = [
            line
            for line in random.sample(lines, min(len(lines), 600))
            if _are_strangers(older, line) and (line.mark in ">=" or random.random() < 0.25)
        ]
        others.sort(
            key=lambda line: (
                len(words[older] & words[line])
                + (line.attribute == older.attribute)
                + 1.5 * random.random()
            )
        )
        for line in others[-(each if older.mark in "*%@" else 1) :]:
            yield Pair(older.text, line.text, False, "stranger", older)


def retyped(text: str, random: Random) -> str:
    """The same statement from other hands: tidier or sloppier, with a lead-in or an aside."""
    roll = random.random()
    if roll < 0.25:
        text = re.sub(r"[.,!']", "", text.lower())
    elif roll < 0.5:
        text = re.sub(r"\bi(m|ve|d)?\b", lambda m: f"I'{m[1]}" if m[1] else "I", text)
        text = re.sub(r"\b(don|can|won|isn|haven|doesn|didn)t\b", r"\1't", text)
        text = text[0].upper() + text[1:] + "." * text[-1].isalnum()
    roll = random.random()
    if roll < 0.25:
        own = [f for f in corpus.frames() if f.voice == "own" and f.is_english]
        return random.choice(own).around(text)
    if roll < 0.35:
        asides = [a for a in corpus.lines() if a.attribute == "passing" and a.is_english]
        parts = [text, random.choice(asides).text]
        random.shuffle(parts)
        return f"{parts[0]}{'.' * parts[0][-1].isalnum()} {parts[1]}"
    return text


def _are_strangers(older: Line, newer: Line) -> bool:
    if older.thread == newer.thread or older.is_english != newer.is_english:
        return False
    if older.category == "chatter" or newer.category == "chatter":
        return True
    if older.mark == "-" and older.category != "knowledge":
        return older.category != newer.category
    if older.attribute == newer.attribute:
        return older.attribute in SEVERAL and older.is_english
    return not any({older.attribute, newer.attribute} <= group for group in RELATED)
