"""The last stage of sleep: time passes, and memories change layer or fade.

A tick looks only at the memories that are due, and at those that the recent conversation is about.
"""

from datetime import datetime, timedelta
from heapq import nsmallest
from itertools import islice
from math import log
from typing import Literal

import numpy as np

from memreel.events.anchor import Anchor
from memreel.events.base import Layer, Payload
from memreel.events.envelope import Draft
from memreel.events.sleep import DecayTicked, LayerChanged, MemoryFaded
from memreel.events.vectors import pack, unpack
from memreel.processors import decay
from memreel.projections.rows import MemoryRow
from memreel.projections.schedule import decays
from memreel.projections.view import View
from memreel.settings import Settings
from memreel.settings.retention import Decay

BATCH = 500
"""Keeps an event far below its limit, and the user's lock free for searches in between."""
CONTEXT_TURNS = 16
RELEVANT_MEMORIES = 32
"""Relevance counts for this many of the closest memories, or every sleep would read them all."""
PASSAGE_CHARACTERS = 160
"""A shorter reply may be a booking or a decision, and lasts as the user's own words do."""
SHORTEST_WAIT = timedelta(hours=1)

Anchors = dict[str, Anchor]
Move = tuple[MemoryRow, Payload]


def plan(view: View, settings: Settings, now: datetime) -> list[Draft]:
    """One batch of what time has done by `now`; nothing once all of it is in the log."""
    clock, s = view.state.clock, settings.decay
    now = max(now, clock or now)
    anchors, moves = _aged(view, now, s) if s.enabled else ({}, [])
    if s.enabled and not anchors:
        anchors, moves = _evicted(view, now, s)
    if clock == now and not anchors and not moves:
        return []
    causes = tuple(view.state.memories[key].seq for key in anchors)
    ticked = Draft(DecayTicked(anchors=anchors), now, causes)
    return [ticked, *(Draft(move, now, (memory.seq,)) for memory, move in moves)]


def _aged(view: View, now: datetime, s: Decay) -> tuple[Anchors, list[Move]]:
    relevance = _relevance(view, now, s)
    due = (memory.id for memory in view.schedule.due(now, BATCH))
    room = s.long_capacity - view.schedule.size("long")
    anchors: Anchors = {}
    moves: list[Move] = []
    for memory in (view.state.memories[key] for key in dict.fromkeys((*due, *relevance))):
        related = relevance.get(memory.id, 0.0)
        importance = _importance(memory, related, now, s)
        layer = decay.layer_for(importance, memory.layer, s)
        if (memory.layer, layer) == ("short", "long"):
            layer, room = "long" if room > 0 else "short", room - 1
        has_moved = abs(importance - memory.anchor.importance) > s.tolerance
        if not (has_moved or layer != memory.layer or memory.anchor.due <= now):
            continue
        anchor = decay.bent(memory.anchor, importance, layer, s)
        after = memory._replace(anchor=anchor, layer=layer)
        anchors[memory.id] = anchor.model_copy(update={"due": _next_look(after, related, now, s)})
        if layer != memory.layer:
            moves.append(_moved(after, layer, "importance"))
        if _fades_at(after, s) <= now:
            is_weak = decay.strength(anchor, now) < s.fade_below
            moves.append(_faded(after, "weak" if is_weak else "dormant", now))
    return anchors, moves


def _evicted(view: View, now: datetime, s: Decay) -> tuple[Anchors, list[Move]]:
    """Over capacity, the weakest long-term memories step down; the weakest short-term ones fade."""
    if weakest := _surplus(view, "long", s.long_capacity, s):
        anchors = {m.id: m.anchor.model_copy(update={"due": now}) for m in weakest}
        return anchors, [_moved(memory, "short", "capacity") for memory in weakest]
    weakest = _surplus(view, "short", s.short_capacity, s)
    return {}, [_faded(memory, "capacity", now) for memory in weakest]


def _surplus(view: View, layer: Layer, capacity: int, s: Decay) -> list[MemoryRow]:
    """The weakest are the nearest to fading: today's chatter is stronger than an old allergy."""
    if (excess := view.schedule.size(layer) - capacity) <= 0:
        return []

    def last_day(memory: MemoryRow) -> tuple[float, int]:
        start = memory.anchor.at.timestamp() / decay.DAY.total_seconds()
        return start + decay.days_until(s.fade_below, memory.anchor), memory.seq

    return nsmallest(min(excess, BATCH), view.schedule.members(layer), key=last_day)


def _relevance(view: View, now: datetime, s: Decay) -> dict[str, float]:
    """The cosine between the recent conversation and the memories closest to it."""
    vectors = [
        unpack(turn.vector)
        for turn in view.state.known_turns(islice(reversed(view.state.turns), CONTEXT_TURNS))
        if turn.vector and not turn.forgotten and decay.days(turn.at, now) <= s.context_days
    ]
    context = np.sum(vectors, axis=0)
    if not (length := np.linalg.norm(context)):
        return {}
    closest = view.similar(pack(context / length), limit=RELEVANT_MEMORIES, floor=0)
    return {memory.id: cosine for memory, cosine in closest if decays(memory)}


def _importance(memory: MemoryRow, relevance: float, now: datetime, s: Decay) -> float:
    f = decay.frequency(memory.accesses, now, s)
    earned = decay.importance(relevance, f, decay.days(memory.at, now), s)
    return decay.with_salience(earned * memory.anchor.weight, memory.salience, s)


def _fades_at(memory: MemoryRow, s: Decay) -> datetime:
    """When it will be too weak or too long unused, if its importance stays as it is."""
    dormant_days = s.long_dormant_days if memory.layer == "long" else s.short_dormant_days
    if _is_a_passage(memory):
        dormant_days = min(dormant_days, s.passage_dormant_days)
    lifetime = min(decay.days_until(s.fade_below, memory.anchor), dormant_days)
    end = memory.anchor.at + timedelta(days=lifetime)
    if memory.valid_until:
        return max(end, memory.valid_until + timedelta(days=s.history_days))
    return end


def _is_a_passage(memory: MemoryRow) -> bool:
    is_quoted = bool(memory.reading and memory.reading.voice == "quoted")
    is_anothers = is_quoted or memory.role in ("assistant", "tool")
    return is_anothers and len(memory.text) >= PASSAGE_CHARACTERS


def _next_look(memory: MemoryRow, relevance: float, now: datetime, s: Decay) -> datetime:
    """When it will fade, or its importance will have drifted by the tolerance."""
    looks = [_fades_at(memory, s)]
    if relevance:
        looks.append(now + timedelta(days=s.context_days))
    f = decay.frequency(memory.accesses, now, s)
    passing = decay.importance(0, f, decay.days(memory.at, now), s)
    if passing > s.tolerance / 10:
        # What is left at the end is under the tolerance, but would bend the curve for good.
        left = max(passing - s.tolerance, passing / 10)
        looks.append(now + timedelta(days=log(passing / left) / max(s.recency_rate, s.access_rate)))
    return max(min(looks).replace(microsecond=0), now + SHORTEST_WAIT)


def _moved(memory: MemoryRow, layer: Layer, reason: Literal["importance", "capacity"]) -> Move:
    importance = memory.anchor.importance
    return memory, LayerChanged(
        memory_id=memory.id, layer=layer, reason=reason, importance=importance
    )


def _faded(
    memory: MemoryRow, reason: Literal["weak", "dormant", "capacity"], now: datetime
) -> Move:
    strength = round(decay.strength(memory.anchor, now), 4)
    return memory, MemoryFaded(memory_id=memory.id, reason=reason, strength=strength)
