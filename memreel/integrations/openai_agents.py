"""Hooks for the OpenAI Agents SDK. They need the `openai-agents` extra."""

import asyncio
from typing import Any, Unpack

from agents import Agent, AgentHookContext, RunConfig, RunHooks
from agents.run import CallModelData, ModelInputData

from memreel.integrations.exchange import Exchanges, Options, UserId
from memreel.store.asynchronous import AsyncMemory
from memreel.store.memory import Memory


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

    def run_config(self, **settings: Any) -> RunConfig:
        return RunConfig(call_model_input_filter=self.recall, **settings)

    async def recall(self, call: CallModelData[Any]) -> ModelInputData:
        """A `call_model_input_filter`."""
        given = call.model_data
        question = self._exchanges.question_in(given.input, call.context)
        recalled = await asyncio.to_thread(self._exchanges.recall, question)
        instructions = "\n\n".join(filter(None, (given.instructions, recalled)))
        return ModelInputData(given.input, instructions or None)

    async def on_agent_end(
        self, context: AgentHookContext[Any], agent: Agent[Any], output: Any
    ) -> None:
        question = self._exchanges.question_in(context.turn_input, context.context)
        await asyncio.to_thread(self._exchanges.record, question, output, self._session_id)
