"""How many LLM calls and prompt tokens a conversation takes, by stage. It needs no endpoint.

    python -m benchmarks.llm_cost locomo10.json

The real pipeline runs with real local models, and a stand-in counts the requests that the client
would send. Tokens are those of the messages and of the response schema, by the highest count among
`search.tokenizers`. A summary's prompt does not depend on any reply, so its count is exact. The
later stages see the stand-in's facts, which only repeat the turns, so theirs are estimates.
Completion tokens are not counted.
"""

import json
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from pydantic import JsonValue

from benchmarks.caching import cached_models
from benchmarks.command import parser_for, print_heading, print_row, report
from benchmarks.datasets import Conversation, import_into, load
from benchmarks.peers import open_memreel, without_llm
from benchmarks.stand_in import faithful_reply
from memreel import Memory, Models, Settings
from memreel.events.base import Usage
from memreel.models.llm import request_for
from memreel.models.protocols import Reply

STAGES = ("summary", "conflicts", "fusion")
WAYS: dict[str, Callable[[Conversation, Memory], None]] = {
    "sleep_after_each_session": Conversation.live_through,
    "import": lambda chat, memory: import_into(memory, [chat]),
}


class CountingLlm:
    revision = "stand-in"

    def __init__(self, settings: Settings) -> None:
        self._settings, self._tokens = settings.llm, Models(settings).tokens

    def ask(self, instructions: str, data: JsonValue, reply: type[Reply]) -> tuple[Reply, Usage]:
        request = request_for(instructions, data, reply, self._settings)
        texts = [message["content"] for message in request["messages"]]
        texts.append(json.dumps(request["response_format"]))
        usage = Usage(calls=1, prompt_tokens=sum(map(self._tokens.count, texts)))
        return reply.model_validate(faithful_reply(data)), usage


def cost(chats: Sequence[Conversation]) -> dict[str, Any]:
    settings, failed = without_llm(), 0
    spent: dict[str, list[dict[str, Usage]]] = {way: [] for way in WAYS}
    for chat in chats:
        models = Models(settings, llm=CountingLlm(settings), **cached_models(settings))
        for way, bring_in in WAYS.items():
            with open_memreel(settings, models=models) as system:
                bring_in(chat, system.memory)
                spent[way].append(system.memory.stats().usage)
                failed += system.memory.status().failed_steps  # each is counted once more
    result: dict[str, Any] = {"conversations": len(chats), "failed_calls": failed}
    print_heading("Way", "Stage", "Calls, mean", "most", "Prompt tokens, mean", "most")
    for way, usages in spent.items():
        result[way] = {s: _spread([usage.get(s, Usage()) for usage in usages]) for s in STAGES}
        for stage, figures in result[way].items():
            print_row(way, stage, *figures.values())
        total = _spread([sum(usage.values(), Usage()) for usage in usages])
        print_row(way, "all", *result[way].setdefault("all", total).values())
    return result


def _spread(usages: Sequence[Usage]) -> dict[str, float]:
    calls, tokens = [u.calls for u in usages], [u.prompt_tokens for u in usages]
    return {
        "mean_calls": round(fmean(calls), 1),
        "most_calls": max(calls),
        "mean_prompt_tokens": round(fmean(tokens)),
        "most_prompt_tokens": max(tokens),
    }


def main() -> None:
    args = parser_for(__doc__).parse_args()
    report(lambda: cost(load(args.data, args.first)))


if __name__ == "__main__":
    main()
