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
    r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
)

_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
"""A tool's call holds its text as JSON, where a line starts after `\\n`."""
_LONG_WORD = re.compile(r"[\w.+/=:-]{20,4096}", re.ASCII)
_IN_ONE_CASE = re.compile(r"[a-z_./:-]+|[A-Z_]+")
_VALUE = re.compile(r"([\w+/-]{20,}=*)(?![\w(]|\.\w)", re.ASCII)
_WORD_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_NAMED = re.compile(
    r"""(?: (?:api|secret|access|auth|private)[ _-]?key | token | secret | passw(?:or)?d
      | (?-i:[A-Z]_KEY) | [?&]key )
    (?: (?:\ for(?:\ [\w.-]+){1,2})?\ is:?\s | [\\"'`*]*\s*(?:[:=]|:=|=>|>)\s* ) [\\"'`*]*$
    | \b(?:bearer|api[ _-]?key|private\ key)\ $ | authorization\W{1,5}(?:basic|token)\ $""",
    re.IGNORECASE | re.VERBOSE,
)
_NO_SECRET = re.compile(
    r"(?:page|next|continuation|sync|cache|primary|partition|idempotency|public|publishable)"
    r"[ _-]?(?:key|token)\W*$",
    re.IGNORECASE,
)
_BETWEEN_LINES = r"""\s|\\+[nr]|<br ?/?>|// |["'#>,]|\d{1,6}[\t→]|-(?=\w)"""
"""A key is also pasted as a quote, a comment, strings of code, a diff or numbered lines."""
_PRIVATE_KEY = re.compile(
    r"(?:-{4,5} ?BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}|PuTTY-User-Key-File-\d: \S+)"
    rf"(?:(?:{_BETWEEN_LINES})*+(?:[A-Z][\w-]{{2,20}}: [^\n\\]{{0,200}}|[A-Za-z0-9+/=]{{16,}}))++"
    rf"(?:(?>{_BETWEEN_LINES}|[A-Za-z0-9+/=]){{0,80}}-{{4,6}} ?END [A-Z0-9 ]{{0,40}}-{{4,5}})?"
)
"""With its body, which may be cut short. Code that only names the first line holds no key."""
_URL_PASSWORD = re.compile(r"://[^\s:/?#\"'<>]{0,256}:(?!\d+[?#])([^\s/\"'<>]{1,256})@[\w\[]")
_PASSWORD_FIELD = re.compile(
    r"[?&;](?:password|passwd|pwd)=(?!\[)([^\s&;\"'<>\\]{1,256})", re.IGNORECASE
)
"""In a URL's query, or in a connection string."""
_CURL_PASSWORD = re.compile(
    r"\bcurl\b(?:\\\r?\n|[^\n|;]){0,512}?\s(?:-[a-z]*u ?|--user )"
    r"\\?[\"']?[^\s:\"']{0,256}:(?!\[)([^\s\"'`\\]{1,256})"
)
_PASSWORDS = {"://": _URL_PASSWORD, "=": _PASSWORD_FIELD, "curl": _CURL_PASSWORD}
"""Each by a mark that is far quicker to rule out."""
_PLACEHOLDER = re.compile(
    r"\$\w+|[$#]?\{.*\}|%.*s|\[.*\]|<.*>|[*x.]+|(?:my|your|db)?[_-]?pass(?:word)?", re.IGNORECASE
)

_FOUR_DIGITS = re.compile(r"[0-9][0-9]{3}")
"""Far quicker to rule out than a card's number."""
_DIGITS = re.compile(
    r"(?:(?<![\w./=-])|(?<=\\[nrt]))(?:\d{13,19}(?![\w/-]|\.\d)"
    r"|\d{4}( {1,2}|[\xa0\u2009\u202f\u2013.-])\d{4,6}\1\d{4,5}(?:\1\d{3,4})?(?![\w-]|\.\d))"
    r"|(?<==)\d{13,19}\b",
    re.ASCII,
)
_ISSUED = re.compile(
    r"4\d{15}(?:\d{3})?|(?:5[1-5]|2[2-7]|35|6[245])\d{14}|6011\d{12}|3[47]\d{13}|3[068]\d{12}"
)
"""Visa, Mastercard, JCB, UnionPay, Discover, American Express and Diners Club."""
_OTHER_NUMBER = re.compile(
    r"(?:order|invoice|tracking|ticket|booking|confirmation|ref(?:erence)?|serial|imei|isbn|seed"
    r"|parcel|transaction|(?<![a-z])(?<!card.)id)s?(?:(?:\W|_|number|no|id|is|was|code)*"
    r"| (?:number|no\.?|id)s? (?:for|of|on|from) (?:(?!card)[a-z]+ ){1,5}(?:is|was):? #?)$",
    re.IGNORECASE,
)
_LOOK_BACK = 64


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
    for mark, pattern in _PASSWORDS.items():
        for found in pattern.finditer(text) if mark in text else ():
            if not _PLACEHOLDER.fullmatch(found[1]):
                yield _Secret(*found.span(1), "password")
    for word in _LONG_WORD.finditer(text):
        if not _IN_ONE_CASE.fullmatch(word[0]):
            yield from _keys(text, *word.span())
    for number in _DIGITS.finditer(text) if _FOUR_DIGITS.search(text) else ():
        if _is_a_card(number[0]) and not _follows(_OTHER_NUMBER, text, number.start()):
            yield _Secret(*number.span(), "card number")


def _keys(text: str, start: int, end: int) -> Iterator[_Secret]:
    for pattern in _key_patterns():
        for key in pattern.finditer(text, start, end):
            if len(set(key[0])) > 8:  # or it is a placeholder, as in sk-xxxxxxxx
                yield _Secret(key.start(), key.end(), "API key")
    for value in _VALUE.finditer(text, start, end):
        if _is_random(value[1]) and (label := _follows(_NAMED, text, value.start())):
            kind = "password" if label[0].lower().startswith("passw") else "API key"
            if not _follows(_NO_SECRET, text, value.start()):
                yield _Secret(*value.span(), kind)


def _is_random(value: str) -> bool:
    """A name in code is made of words, and a key of runs of one or two characters."""
    parts = _WORD_PART.findall(value)
    return sum(map(len, parts)) < 3 * len(parts) or len(re.findall(r"\d[A-Za-z]", value)) > 1


def _follows(label: re.Pattern[str], text: str, place: int) -> re.Match[str] | None:
    return label.search(text, max(0, place - _LOOK_BACK), place)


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
