"""Claude Code's hooks. `memreel hooks` prints the settings that run this module.

Each hook is a new process, so against a server it imports little more than an HTTP client.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from hashlib import blake2b
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from memreel.integrations.prompt import as_query, introduced, without_recalled
from memreel.store.opening import is_served
from memreel.text.harness import separated

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")
TIMEOUT_S = 10
FROM_WORDS = "memreel:words:"
"""As in `events.turn`, which is too slow to import."""
TRANSCRIPT_TAIL_BYTES = 1_000_000

Call = Callable[..., str]
"""Takes a verb and its arguments, and gives the text of the result, if it has one."""


class Hook(NamedTuple):
    store: str
    user_id: str
    max_tokens: int = 1000
    scope: str | None = None
    also: tuple[str, ...] = ()

    def handle(self, event: dict[str, Any], call: Call) -> str:
        """What Claude is to be shown."""
        asking = {"user_id": self.user_id, "scope": self.scope, "also": self.also}
        telling = {"user_id": self.user_id, "scope": self.scope, "session_id": event["session_id"]}
        match event["hook_event_name"]:
            case "SessionStart":  # also after compaction, which drops what was shown before
                return call("profile", max_tokens=self.max_tokens // 3, **asking)
            case "UserPromptSubmit" if words := _own_words(event["prompt"]):
                query, budget = as_query(words), self.max_tokens
                found = call("context", query=query, max_tokens=budget, profile=False, **asking)
                call("add", messages=words, **telling)
                return found
            case "Stop" if answer := without_recalled(_answer(event)):
                # Another hook may send Claude back to work, and this one then runs again.
                said = json.dumps([event["session_id"], answer]).encode()
                key = FROM_WORDS + blake2b(said, digest_size=12).hexdigest()
                call("add", messages={"role": "assistant", "content": answer, "id": key}, **telling)
        return ""


def _own_words(prompt: str) -> str:
    command, _, _ = prompt.partition(" ")
    is_command = command.startswith("/") and "/" not in command[1:]
    return "" if is_command else without_recalled(separated(prompt)[0])


def _answer(event: dict[str, Any]) -> str:
    """Older releases leave the answer out of the event."""
    if "last_assistant_message" in event:
        return event["last_assistant_message"] or ""
    with open(event["transcript_path"], "rb") as transcript:  # noqa: PTH123 - slow to import
        transcript.seek(max(transcript.seek(0, os.SEEK_END) - TRANSCRIPT_TAIL_BYTES, 0))
        lines = transcript.read().splitlines()
    for line in reversed(lines):
        try:
            message = json.loads(line)["message"]
        except (ValueError, LookupError, TypeError):
            continue
        blocks = message["content"] if message["role"] == "assistant" else []
        return "\n".join(block["text"] for block in blocks if block["type"] == "text")
    return ""


@contextmanager
def _server(url: str) -> Iterator[Call]:
    address = urlsplit(url)
    connect = HTTPSConnection if address.scheme == "https" else HTTPConnection
    headers = {"Content-Type": "application/json"}
    if token := os.environ.get("MEMREEL_TOKEN", "").strip():
        headers["Authorization"] = f"Bearer {token}"

    def call(verb: str, **arguments: Any) -> str:
        given = {name: value for name, value in arguments.items() if value not in (None, ())}
        connection.request(
            "POST", f"{address.path.rstrip('/')}/v1/{verb}", json.dumps(given), headers
        )
        response = connection.getresponse()
        body = response.read().decode(errors="replace")
        if response.status != 200:
            raise HTTPException(f"HTTP {response.status} {body[:300]}")
        return str(json.loads(body).get("text", ""))

    with closing(connect(address.netloc, timeout=TIMEOUT_S)) as connection:
        yield call


@contextmanager
def _store(location: str) -> Iterator[Call]:
    from memreel.store.memory import Memory

    with Memory(location) as memory:
        yield lambda verb, **arguments: getattr(getattr(memory, verb)(**arguments), "text", "")


def main(configuration: str) -> None:
    """A failure exits with 1, which Claude Code shows and survives. 2 would block the prompt."""
    try:
        fields = json.loads(configuration)
        hook, event = (
            Hook(**fields | {"also": tuple(fields.get("also", ()))}),
            json.load(sys.stdin.buffer),
        )
        with (_server if is_served(hook.store) else _store)(hook.store) as call:
            shown = introduced(hook.handle(event, call))
    except Exception as error:  # noqa: BLE001 - one line, in place of a traceback in the chat
        sys.exit(f"memreel: Claude went on without its memory: {type(error).__name__}: {error}")
    if shown:
        output = {"hookEventName": event["hook_event_name"], "additionalContext": shown}
        print(json.dumps({"hookSpecificOutput": output}))


if __name__ == "__main__":
    main(*sys.argv[1:])
