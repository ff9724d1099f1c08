"""What an LLM would answer if it only ever repeated what it was shown."""

from typing import Any


def faithful_reply(data: Any) -> dict[str, Any]:
    """A valid reply to any of memreel's prompts, known by the shape of its data."""
    match data:
        case {"segments": segments}:
            turns = (turn for segment in segments for turn in segment["turns"])
            return {"facts": [{"text": text, "turns": [number]} for number, _, text in turns]}
        case {"pairs": pairs}:
            return {
                "pairs": [{"id": p["id"], "relation": "compatible", "ended": []} for p in pairs]
            }
        case {"groups": [{"merged": _}, *_] as groups}:
            return {"groups": [{"id": group["id"], "faithful": True} for group in groups]}
        case {"groups": groups}:
            return {"groups": [{"id": g["id"], "text": _joined(g["memories"])} for g in groups]}
    raise NotImplementedError(f"no reply is known for a prompt with {list(data)}")


def _joined(memories: list[list[str]]) -> str:
    last_day = memories[-1][0]
    return " ".join(text if day == last_day else f"{text} ({day})" for day, text in memories)
