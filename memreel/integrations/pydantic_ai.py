"""A capability for pydantic-ai. It needs the `pydantic-ai` extra."""

import asyncio
from dataclasses import replace
from typing import Any, Unpack

from memreel.integrations import needing
from memreel.integrations.exchange import Exchanges, Options, UserId
from memreel.store.asynchronous import AsyncMemory
from memreel.store.memory import Memory

with needing("pydantic-ai"):
    from pydantic_ai import AgentRunResult, DeferredToolRequests, RunContext
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.messages import InstructionPart, ModelMessage
    from pydantic_ai.models import ModelRequestContext


class MemreelCapability(AbstractCapability[Any]):
    """A function as `user_id` is given the run's `deps`. The conversation is the session."""

    def __init__(
        self, memory: Memory | AsyncMemory, user_id: UserId, **options: Unpack[Options]
    ) -> None:
        self._exchanges = Exchanges(memory, user_id, options)

    @classmethod
    def get_serialization_name(cls) -> None:
        """An open store cannot be written into an agent's spec."""

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        asked, is_answered = _opening(request_context.messages, ctx.run_id)
        question = self._exchanges.question_in(asked, ctx.deps)
        question = question._replace(is_new=question.is_new and not is_answered)
        if recalled := await asyncio.to_thread(self._exchanges.recall, question):
            given = request_context.model_request_parameters
            parts = [*(given.instruction_parts or ()), InstructionPart(recalled, dynamic=True)]
            request_context.model_request_parameters = replace(given, instruction_parts=parts)
        return request_context

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        asked, is_answered = _opening(result.all_messages(), ctx.run_id)
        if is_answered:
            question = self._exchanges.question_in(asked, ctx.deps)
            await asyncio.to_thread(
                self._exchanges.record,
                question,
                result.output,
                ctx.conversation_id,
                is_last=not isinstance(result.output, DeferredToolRequests),
            )
        return result


def _opening(history: list[ModelMessage], run_id: str | None) -> tuple[list[ModelMessage], bool]:
    """The history before this run's first response, and whether there is one.

    After it, what stands in the user's role is content that a tool has returned.
    """
    responses = (n for n, m in enumerate(history) if m.kind == "response" and m.run_id == run_id)
    first = next(responses, None)
    return history[:first], first is not None
