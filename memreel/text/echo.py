"""The frame around a context, by which it is known when an agent feeds it back as a turn."""

import re

OPENING = "<memory>"
CLOSING = "</memory>"
PROFILE = "[Profile]"

_TAG = re.compile(r"<(?=\s*+/?\s*+memory\b)", re.IGNORECASE)
# Stored text is shown without these tags, so the first one after an opening ends the context.
_CONTEXT = re.compile(
    rf"{OPENING}\s*\[(?:Profile|\d{{1,2}} \w+ \d{{4}})\](?:(?!{OPENING}|{CLOSING}).)*+{CLOSING}",
    re.DOTALL,
)


def without_echo(text: str) -> str:
    """The text without the contexts that were pasted into it."""
    rest, echoes = _CONTEXT.subn("", text)
    return rest.strip() if echoes else text


def defused(text: str) -> str:
    """The text, unable to open or close a frame."""
    return _TAG.sub("&lt;", text)
