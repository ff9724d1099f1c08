"""Middleware for LangChain's `create_agent`. It needs the `langchain` extra."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Unpack

from memreel.integrations import needing
from memreel.integrations.exchange import Exchanges, Options, Question, UserId
from memreel.store.asynchronous import AsyncMemory
from memreel.store.memory import Memory

with needing("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
    from langchain_core.messages import AIMessage, SystemMessage
    from langgraph.config import get_config

Request = ModelRequest[Any]
Response = ModelResponse[Any]


class MemreelMiddleware(AgentMiddleware[Any, Any]):
    """A function as `user_id` is given the run's `context`. The thread is the session.

    The context goes into the request and not into the state, so no checkpoint holds it.
    """

    def __init__(
        self, memory: Memory | AsyncMemory, user_id: UserId, **options: Unpack[Options]
    ) -> None:
        super().__init__()
        self._exchanges = Exchanges(memory, user_id, options)

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        question = self._question(request)
        response = handler(_reminded(request, self._exchanges.recall(question)))
        self._record(question, response)
        return response

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        question = self._question(request)
        recalled = await asyncio.to_thread(self._exchanges.recall, question)
        response = await handler(_reminded(request, recalled))
        await asyncio.to_thread(self._record, question, response)
        return response

    def _question(self, request: Request) -> Question:
        # Other middleware writes in the user's role, such as the summary of a long history.
        history = [m for m in request.messages if "lc_source" not in m.additional_kwargs]
        return self._exchanges.question_in(history, request.runtime.context)

    def _record(self, question: Question, response: Response) -> None:
        replies = [message for message in response.result if isinstance(message, AIMessage)]
        thread = get_config().get("configurable", {}).get("thread_id")
        is_structured = response.structured_response is not None
        self._exchanges.record(
            question,
            None if is_structured else "\n".join(reply.text for reply in replies),
            None if thread is None else str(thread),
            is_last=is_structured or not any(reply.tool_calls for reply in replies),
        )


def _reminded(request: Request, recalled: str) -> Request:
    if not recalled:
        return request
    system = request.system_message or SystemMessage("")
    content: str | list[Any]
    if isinstance(system.content, str):
        content = f"{system.content}\n\n{recalled}".lstrip()
    else:  # blocks may carry marks for the provider's cache
        content = [*system.content, {"type": "text", "text": recalled}]
    return request.override(system_message=system.model_copy(update={"content": content}))
