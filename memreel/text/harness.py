"""What coding agents put into the user's messages, though no person wrote it."""

import re

_OUTPUT = "local-command-stdout|local-command-stderr|bash-stdout|bash-stderr"
_NOTICES = (
    "command-name|command-message|command-args|local-command-caveat|bash-input|system-reminder|"
    "task-notification|user-prompt-submit-hook|ide_opened_file|ide_selection|"
    "environment_context|user_instructions|user_shell_command|turn_aborted"
)
_OPENING = re.compile(rf"^[ \t]*<({_OUTPUT}|{_NOTICES})>", re.MULTILINE)
_NEXT_OPENING = re.compile(rf"\s*<({_OUTPUT}|{_NOTICES})>")
_WHOLLY_INJECTED = ("[Request interrupted by user", "# AGENTS.md instructions for ")


def separated(text: str) -> tuple[str, str]:
    """The person's own words, and what commands printed. A tag inside a sentence is theirs."""
    if text.lstrip().startswith(_WHOLLY_INJECTED):
        return "", ""
    words, printed, place = [], [], 0
    opening = _OPENING.search(text)
    while opening:
        inside, closing, _ = text[opening.end() :].partition(f"</{opening[1]}>")
        words.append(text[place : opening.start()])
        if opening[1] in _OUTPUT.split("|"):
            printed.append(inside.strip())
        place = opening.end() + len(inside) + len(closing)
        opening = _NEXT_OPENING.match(text, place) or _OPENING.search(text, place)
    own = "".join([*words, text[place:]]).strip() if words else text
    return own, "\n".join(filter(None, printed))
