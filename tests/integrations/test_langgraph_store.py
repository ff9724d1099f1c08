"""The store beside LangGraph's own."""

import asyncio
import random
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore

from memreel.integrations.langgraph import MemreelStore, stream_of

NAMESPACES = [("ana", "notes"), ("ana", "facts"), ("bo", "notes")]
TEXTS = ["I live in Leeds.", "I moved to Bristol.", "ok", ""]


def contents(items):
    return sorted((item.namespace, item.key, str(sorted(item.value.items()))) for item in items)


def test_it_answers_as_langgraphs_own_store_does(memory):
    rng, ours, theirs = random.Random(0), MemreelStore(memory), InMemoryStore()
    for step in range(24):
        place = rng.choice(NAMESPACES), rng.choice("ab")
        value = {"text": rng.choice(TEXTS), "rank": rng.randrange(3), "of": {"step": step}}
        for store in (ours, theirs):
            store.delete(*place) if step % 4 == 3 else store.put(*place, value)
        if step % 12 == 11:
            memory.sleep()
        assert contents(filter(None, [ours.get(*place)])) == contents(
            filter(None, [theirs.get(*place)])
        )
    memory.sleep()
    for prefix in [(), ("ana",), ("an",), NAMESPACES[2]]:
        for asked in ({}, {"query": "Leeds"}, {"filter": {"rank": {"$gte": 1}}}):
            assert contents(ours.search(prefix, **asked)) == contents(
                theirs.search(prefix, **asked)
            )
    held = sorted({item.namespace for item in theirs.search(())})
    assert ours.list_namespaces() == held
    assert ours.list_namespaces(suffix=("notes",), max_depth=1) == [
        n[:1] for n in held if "notes" in n
    ]


def test_a_graph_finds_by_meaning_what_an_earlier_run_put(memory):
    class State(TypedDict):
        text: str

    async def node(state, *, store):
        found = await store.asearch(("ana",), query=state["text"], limit=1)
        await store.aput(("ana", "notes"), state["text"][:5], {"text": state["text"]})
        return {"text": found[0].value["text"] if found else ""}

    graph = StateGraph(State).add_node(node).add_edge(START, "node")
    run = graph.compile(store=MemreelStore(memory)).ainvoke
    for text in ("The boiler leaks.", "My sister plays the cello."):
        asyncio.run(run({"text": text}))
    assert asyncio.run(run({"text": "Who plays the cello?"})) == {
        "text": "My sister plays the cello."
    }
    memory.erase(stream_of(("ana", "notes")))
    assert MemreelStore(memory).search(("ana",)) == []
