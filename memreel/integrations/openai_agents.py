"""Hooks for the OpenAI Agents SDK. They need the `openai-agents` extra."""

import asyncio
import weakref
from dataclasses import dataclass
from typing import Any, Unpack

from memreel.integrations import needing
from memreel.integrations.exchange import Exchanges, Options, Question, UserId
from memreel.store.asynchronous import AsyncMemory
from memreel.store.memory import Memory

with needing("openai-agents"):
    from agents import (
        Agent,
        AgentHookContext,
        ModelResponse,
        RunConfig,
        RunContextWrapper,
        RunHooks,
    )
    from agents.run import CallModelData, ModelInputData


@dataclass
class _Run:
    question: Question
    """As the first agent got it. A handoff may rewrite the history."""
    model_spoke_last: bool = False
    """Otherwise the run's output is a tool's result."""


class MemreelHooks(RunHooks[Any]):
    """Pass it to a run as `hooks`, which record, and its `run_config()`, which recalls.

    A function as `user_id` is given the run's `context`. A `Session` beside it keeps the history,
    and never holds the context.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        user_id: UserId,
        *,
        session_id: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._exchanges, self._session_id = Exchanges(memory, user_id, options), session_id
        self._runs: dict[int, _Run] = {}

    def run_config(self, **settings: Any) -> RunConfig:
        return RunConfig(call_model_input_filter=self.recall, **settings)

    async def recall(self, call: CallModelData[Any]) -> ModelInputData:
        """A `call_model_input_filter`."""
        given = call.model_data
        question = self._exchanges.question_in(given.input, call.context)
        recalled = await asyncio.to_thread(self._exchanges.recall, question)
        instructions = "\n\n".join(filter(None, (given.instructions, recalled)))
        return ModelInputData(given.input, instructions or None)

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse
    ) -> None:
        kinds = [item.type for item in response.output]
        self._run(context).model_spoke_last = kinds[-1:] == ["message"]

    async def on_agent_end(
        self, context: AgentHookContext[Any], agent: Agent[Any], output: Any
    ) -> None:
        run = self._run(context)
        del self._runs[id(context.usage)]
        answer = output if run.model_spoke_last else None
        await asyncio.to_thread(self._exchanges.record, run.question, answer, self._session_id)

    def _run(self, context: RunContextWrapper[Any]) -> _Run:
        """Hooks get no id of their run, but all those of one run share its `usage`."""
        if (key := id(context.usage)) not in self._runs:
            self._runs[key] = _Run(self._exchanges.question_in(context.turn_input, context.context))
            weakref.finalize(context.usage, self._runs.pop, key, None)
        return self._runs[key]
