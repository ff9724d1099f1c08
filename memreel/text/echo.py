"""Telling memreel's own words from new ones, when an agent feeds its prompt back as a turn."""

import re

OPENING = "<memory>"
CLOSING = "</memory>"

# Stored text is shown without these tags, so the first one after an opening ends the context.
_CONTEXT = re.compile(
    rf"{OPENING}\s*\[\d{{1,2}} \w+ \d{{4}}\](?:(?!{OPENING}|{CLOSING}).)*+{CLOSING}", re.DOTALL
)


def without_echo(text: str) -> str:
    """The text without the contexts that were pasted into it."""
    rest, echoes = _CONTEXT.subn("", text)
    return rest.strip() if echoes else text
