"""What an adapter adds to the `context` and `add` beneath it, and what a hook costs to start.

    python -m benchmarks.adapters

The store holds the demo's conversation, and the models are real. An adapter's cost is the time of
an agent's run with it, less that of a run without it and the time spent inside `Memory`. The
agents answer at once, from their frameworks' fake models. Times are medians.
"""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import repeat
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import agents
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from pydantic_ai.models.test import TestModel

from benchmarks.command import report
from benchmarks.serving import TEXTS, served
from memreel import Memory
from memreel.integrations import claude_code
from memreel.integrations.langchain import MemreelMiddleware
from memreel.integrations.openai_agents import MemreelHooks
from memreel.integrations.pydantic_ai import MemreelCapability

RUNS = 100
STARTS = 15
ANSWER = "Noted."

Run = Callable[[str], Awaitable[object]]


class Timed(Memory):
    inside_s = 0.0

    def context(self, *args: Any, **named: Any) -> Any:
        return self._timed(partial(super().context, *args, **named))

    def add(self, *args: Any, **named: Any) -> Any:
        return self._timed(partial(super().add, *args, **named))

    def _timed(self, call: Callable[[], Any]) -> Any:
        started, result = time.perf_counter(), call()
        self.inside_s += time.perf_counter() - started
        return result


def langchain(memory: Memory | None) -> Run:
    middleware = [MemreelMiddleware(memory, "ana")] if memory else []
    agent = create_agent(GenericFakeChatModel(messages=repeat(ANSWER)), middleware=middleware)
    return lambda text: agent.ainvoke({"messages": [("user", text)]})


def openai_agents(memory: Memory | None) -> Run:
    hooks = MemreelHooks(memory, "ana") if memory else None
    config = (hooks.run_config if hooks else agents.RunConfig)(tracing_disabled=True)
    agent = agents.Agent("one", model=ScriptedModel([[assistant_message(ANSWER)]] * RUNS))
    return partial(agents.Runner.run, agent, hooks=hooks, run_config=config)


def pydantic(memory: Memory | None) -> Run:
    capabilities = [MemreelCapability(memory, "ana")] if memory else []
    return pydantic_ai.Agent(TestModel(custom_output_text=ANSWER), capabilities=capabilities).run


async def overhead(make: Callable[[Memory | None], Run], memory: Timed) -> dict[str, float]:
    plain, adapted = make(None), make(memory)
    added, inside = [], []
    for n in range(RUNS):
        text, memory.inside_s = TEXTS[n % len(TEXTS)], 0.0
        with_it, without = await _seconds(adapted, text), await _seconds(plain, text)
        added.append(with_it - without - memory.inside_s)
        inside.append(memory.inside_s)
    return {
        "memory_ms": round(1000 * median(inside), 2),
        "added_ms": round(1000 * median(added), 2),
        "share": round(median(added) / median(inside), 2),
    }


async def _seconds(run: Run, text: str) -> float:
    started = time.perf_counter()
    await run(text)
    return time.perf_counter() - started


def hook_start(url: str) -> dict[str, float]:
    """The hook that recalls and adds, against a Python that only imports `http.client`."""
    hook = ["-P", "-m", claude_code.__name__, json.dumps({"store": url, "user_id": "ana"})]
    times: dict[str, list[float]] = {"bare": [], "hook": []}
    for text in TEXTS[:STARTS]:
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": text}
        for name, arguments in (("bare", ["-c", "import http.client"]), ("hook", hook)):
            started = time.perf_counter()
            subprocess.check_output([sys.executable, *arguments], input=json.dumps(event).encode())
            times[name].append(time.perf_counter() - started)
    bare_s, hook_s = median(times["bare"]), median(times["hook"])
    ratio = round(hook_s / bare_s, 2)
    return {"bare_ms": round(1000 * bare_s), "hook_ms": round(1000 * hook_s), "ratio": ratio}


def measure() -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        with Memory(folder) as memory:
            memory.add(TEXTS, "ana")
            memory.sleep()
        # Forming would compete for the cores, so it waits for the flush after each adapter's runs.
        with Timed(folder, compression={"batch_turns": 256}) as timed:
            figures = {}
            for make in (langchain, openai_agents, pydantic):
                figures[make.__name__] = asyncio.run(overhead(make, timed))
                timed.flush()
        with served(folder) as port:
            return figures | {"hook": hook_start(f"http://127.0.0.1:{port}")}


if __name__ == "__main__":
    report(measure)
