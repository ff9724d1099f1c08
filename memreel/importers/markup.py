"""ChatGPT's own markup, which its page draws and its export leaves in the text."""

import json
import re
from contextlib import suppress

_MARKER = re.compile(
    "( ?)\ue200([^\ue200\ue201\n]*)\ue201?|( ?)【[^【】†\n]{0,40}†[^【】\n]{0,200}】"
)
_STRAY = re.compile("[\ue201-\ue206]")


def without_markup(text: str) -> str:
    """Citations go. A name or a link that stood in the sentence stays."""
    return _STRAY.sub("", _MARKER.sub(_shown, text))


def read_alike(one: str, other: str) -> bool:
    """Whether two texts differ only as the first release read them: in markup and spacing."""
    return "".join(without_markup(one).split()) == "".join(without_markup(other).split())


def _shown(marker: re.Match[str]) -> str:
    match (marker[2] or "").split("\ue202"):
        case ["entity" | "product_entity", fields, *_]:
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                return f"{marker[1]}{json.loads(fields)[1]}"
            return f"{marker[1]}{fields}"
        case ["url" | "link" | "link_title" | "video", title, *_]:
            return f"{marker[1]}{title}"
    return ""
