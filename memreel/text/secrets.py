"""Finding secrets in a text, and putting a marker of their kind in their place.

The patterns of providers' keys are detect-secrets', which takes long to import. So they are loaded
for, and run on, only those rare words that are long enough to be a key.
"""

import logging
import re
import warnings
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import NamedTuple

from stdnum import luhn

from memreel.forking import delaying_fork

_PLUGINS = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "jwt": "JwtTokenDetector",
    "mailchimp": "MailchimpDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
    "twilio": "TwilioKeyDetector",
}
"""Those that know a key by its shape. The others go by entropy, and would take every hash."""
_NEWER_KEYS = (
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20}",  # Anthropic, OpenAI and OpenRouter
    r"sk-[A-Za-z0-9]{20}",
    r"[rs]k_(?:live|test)_[A-Za-z0-9]{16}",
    r"(?:github_pat|lsv2_pt|lsv2_sk|dop_v1|sb_secret|pcsk)_\w{22}",
    r"(?:hf|gsk|r8|npm|whsec|shpat|ntn|lin_api)_[A-Za-z0-9]{30}",
    r"(?:xai|pplx|tvly)-[A-Za-z0-9]{30}",
    r"AIza[\w-]{35}|ya29\.[\w-]{30}|GOCSPX-[\w-]{20}|xapp-\d-[\w-]{20}",
)

_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
"""A tool's call holds its text as JSON, where a line starts after `\\n`."""
_LONG_WORD = re.compile(r"[\w.+/=:-]{20,4096}", re.ASCII)
_IN_ONE_CASE = re.compile(r"[a-z_./:-]+|[A-Z_]+")
_VALUE = re.compile(r"([\w+/-]{20,}=*)(?![\w(]|\.\w)", re.ASCII)
_NAMED = re.compile(
    r"(?:(?:api|secret|access|auth|refresh|private)[ _-]?(?:key|token)|(?:client|api)[ _-]?secret)"
    r"""\\?["']?(?: is:? | ?[:=] ?)\\?["']?$|\bbearer $|authorization\W{1,5}basic $""",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(
    r"(?:-{4,5} ?BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}|PuTTY-User-Key-File-\d: \S+)"
    r"(?:(?:\s|\\+[nr]|> )*+(?:[A-Z][\w-]{2,20}: [^\n\\]{0,200}|[A-Za-z0-9+/=]{16,}))++"
    r"(?:(?:\s|\\+[nr]|> |[A-Za-z0-9+/=]){0,80}-{4,5} ?END [A-Z0-9 ]{0,40}-{4,5})?"
)
"""With its body, which may be cut short. Code that only names the first line holds no key."""
_URL_PASSWORD = re.compile(r"://[^\s:/?#\"'<>]{0,256}:(?!\d+[?#])([^\s/\"'<>]{1,256})@[\w\[]")
_PLACEHOLDER = re.compile(
    r"\$\w+|[$#]?\{.*\}|%.*s|\[.*\]|[*x.]+|(?:my|your|db)?[_-]?pass(?:word)?", re.IGNORECASE
)

_DIGITS = re.compile(
    r"(?<![\w./=-])(?:\d{13,19}|\d{4}([ \xa0-])\d{4,6}\1\d{4,5}(?:\1\d{3,4})?)(?![\w/-]|\.\d)"
    r"|(?<==)\d{13,19}\b",
    re.ASCII,
)
_ISSUED = re.compile(
    r"4\d{15}(?:\d{3})?|(?:5[1-5]|2[2-7]|35|6[245])\d{14}|6011\d{12}|3[47]\d{13}|3[068]\d{12}"
)
"""Visa, Mastercard, JCB, UnionPay, Discover, American Express and Diners Club."""
_OTHER_NUMBER = re.compile(
    r"(?:order|invoice|tracking|ticket|booking|confirmation|ref(?:erence)?|serial|imei|isbn|seed"
    r"|parcel|transaction|(?<![a-z])id)(?:\W|_|number|no|id|is|was|code)*$",
    re.IGNORECASE,
)
_LOOK_BACK = 40


class Redacted(NamedTuple):
    text: str
    kinds: tuple[str, ...]
    """Of each secret that was replaced."""


class _Secret(NamedTuple):
    start: int
    end: int
    kind: str


def redact(text: str, name: str = "") -> Redacted:
    """`name` is that of the field that holds the text, which may tell what it is."""
    label = f"{name}=" if name else ""
    whole, parts, kinds, done = label + text, [], [], len(label)
    for start, end, kind in sorted(_secrets(whole), key=lambda one: (one.start, -one.end)):
        if start >= done:
            parts += [whole[done:start], f"[redacted {kind}]"]
            kinds.append(kind)
        done = max(done, end)
    return Redacted("".join([*parts, whole[done:]]), tuple(kinds))


def _secrets(text: str) -> Iterator[_Secret]:
    if "PRIVATE KEY" in text or "PuTTY" in text:
        yield from (_Secret(*key.span(), "private key") for key in _PRIVATE_KEY.finditer(text))
    if "://" in text:
        for url in _URL_PASSWORD.finditer(text):
            if not _PLACEHOLDER.fullmatch(url[1]):
                yield _Secret(*url.span(1), "password")
    for word in _LONG_WORD.finditer(text):
        if not _IN_ONE_CASE.fullmatch(word[0]):
            yield from _keys(text, *word.span())
    for number in _DIGITS.finditer(text):
        if _is_a_card(number[0]) and not _follows(_OTHER_NUMBER, text, number.start()):
            yield _Secret(*number.span(), "card number")


def _keys(text: str, start: int, end: int) -> Iterator[_Secret]:
    for pattern in _key_patterns():
        for key in pattern.finditer(text, start, end):
            if len(set(key[0])) > 8:  # or it is a placeholder, as in sk-xxxxxxxx
                yield _Secret(key.start(), key.end(), "API key")
    for value in _VALUE.finditer(text, start, end):
        is_random = len(re.findall(r"\d[A-Za-z]", value[1])) > 1
        if is_random and _follows(_NAMED, text, value.start()):
            yield _Secret(*value.span(), "API key")


def _follows(label: re.Pattern[str], text: str, place: int) -> bool:
    return bool(label.search(text, max(0, place - _LOOK_BACK), place))


def _is_a_card(number: str) -> bool:
    return bool(_ISSUED.fullmatch(digits := re.sub(r"\D", "", number)) and luhn.is_valid(digits))


@cache
def _key_patterns() -> list[re.Pattern[str]]:
    show_warning = warnings.showwarning
    with delaying_fork():
        detectors = [
            getattr(import_module(f"detect_secrets.plugins.{module}"), name)
            for module, name in _PLUGINS.items()
        ]
    if warnings.showwarning is not show_warning:  # its import diverts the program's warnings
        logging.captureWarnings(False)
    known = [(p.pattern, p.flags & ~re.UNICODE) for one in detectors for p in one.denylist]
    known += [(pattern, 0) for pattern in _NEWER_KEYS]
    # Its patterns prove that a key is there, and some stop short of the key's end.
    return [re.compile(rf"{_START}(?:{p})[\w-]*", flags | re.ASCII) for p, flags in known]
