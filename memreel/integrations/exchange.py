"""What every adapter does: recall before the model, and record the exchange after it."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypedDict

from memreel.diagnostics import logger
from memreel.errors import InvalidInput, MemreelError
from memreel.events.messages import messages_in
from memreel.events.messages.parts import words_of
from memreel.events.messages.speakers import speaker_of
from memreel.integrations.prompt import as_query, introduced, without_recalled
from memreel.store.asynchronous import AsyncMemory
from memreel.store.memory import Memory

MOST_RUNS_UNDER_WAY = 1024
FRESH_S = 300
"""A run may wait days for an approval, and must not then show what was erased meanwhile."""

UserId = str | Callable[[Any], str]
"""An id, or a function from the run's context, in the framework's own sense, to one."""


class Options(TypedDict, total=False):
    max_tokens: int
    scope: str | None
    also: Sequence[str]
    on_error: Callable[[Exception], object]
    """Called when memory fails, in place of the warning. If it raises, so does the run."""


class Question(NamedTuple):
    """The user's latest words in a history."""

    user_id: str
    messages: list[dict[str, Any]]
    is_new: bool
    """Nothing has answered it yet, so it is not in memory."""

    @property
    def text(self) -> str:
        return "\n".join(message["content"] for message in self.messages)


def _warn(error: Exception) -> None:
    # Another library's message might quote a user.
    reason = str(error) if isinstance(error, MemreelError) else type(error).__name__
    logger.warning("the agent went on without its memory", reason=reason)


class Exchanges:
    def __init__(self, memory: Memory | AsyncMemory, user_id: UserId, options: Options) -> None:
        if not isinstance(memory, Memory | AsyncMemory):
            raise InvalidInput("memory: must be a Memory or an AsyncMemory")
        if unknown := options.keys() - Options.__optional_keys__:
            raise InvalidInput(f"{min(unknown)}: is not an option of this adapter")
        self._memory = memory.sync if isinstance(memory, AsyncMemory) else memory
        self._user_id, self._options = user_id, options
        self._shown: dict[tuple[str, str], tuple[float, str]] = {}
        self._guard = threading.Lock()

    def question_in(self, history: Sequence[object], context: object) -> Question:
        """It reads back from the end, so a long history costs nothing and is not stored again."""
        said: list[dict[str, Any]] = []
        is_new = True
        for role, name, words in _backwards(history):
            if role == "user" and words:
                said.insert(0, {"role": role, "name": name, "content": words})
            elif role != "system":
                if said:
                    break
                is_new = False
        user_id = self._user_id(context) if callable(self._user_id) else self._user_id
        return Question(user_id, said, is_new)

    def recall(self, question: Question) -> str:
        """Text for the system prompt. The later calls of a tool loop get what the first got."""
        user_id, text = key = self._under_way(question)
        until, shown = self._shown.get(key, (0, ""))
        if not question.is_new and time.monotonic() < until:
            return shown
        shown, options = "", self._options
        with self._surviving():
            found = self._memory.context(
                as_query(text),
                user_id,
                options.get("max_tokens", 1000),
                scope=options.get("scope"),
                also=options.get("also", ()),
            )
            shown = introduced(found.text)
        with self._guard:
            self._shown.pop(key, None)
            self._shown[key] = time.monotonic() + FRESH_S, shown
            if len(self._shown) > MOST_RUNS_UNDER_WAY:
                del self._shown[next(iter(self._shown))]
        return shown

    def record(
        self, question: Question, answer: object, session_id: str | None, *, is_last: bool = True
    ) -> None:
        """Only words are kept: a tool's result or a structured answer is the program's data."""
        if is_last:
            with self._guard:
                self._shown.pop((question.user_id, question.text), None)
        exchange = [*question.messages] if question.is_new else []
        if isinstance(answer, str) and (words := without_recalled(answer)):
            exchange.append({"role": "assistant", "content": words})
        if exchange:
            with self._surviving():
                scope = self._options.get("scope")
                self._memory.add(exchange, question.user_id, session_id, scope=scope)

    def _under_way(self, question: Question) -> tuple[str, str]:
        """In mid-run the user's words may be gone: the provider holds the history, or a handoff or
        a summary has replaced it. They are then those that this user asked last."""
        own = question.user_id, question.text
        if question.messages or question.is_new:
            return own
        with self._guard:
            return next((key for key in reversed(self._shown) if key[0] == question.user_id), own)

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - reported; an agent without memory still answers
            self._options.get("on_error", _warn)(error)


def _backwards(history: Sequence[object]) -> Iterator[tuple[str | None, str | None, str]]:
    for item in reversed(history):
        try:
            for message in reversed(messages_in(item)):
                role = speaker_of(message).get("role", "user")
                words = without_recalled(words_of(message)) if role == "user" else ""
                yield role, message.get("name"), words
        except InvalidInput:
            yield None, None, ""  # an item of a later release of the framework; not the user's
