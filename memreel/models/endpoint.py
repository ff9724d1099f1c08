"""An OpenAI-compatible endpoint, through the official client.

The client's own retries are off, because the worker retries and logs each failure with its cost.
Only a rate limit, which costs nothing, is waited out here. An endpoint's error text may quote the
key or the conversation, so no message repeats it.
"""

import encodings.idna  # noqa: F401 - or the first request imports it, where a fork cannot wait
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from email.utils import parsedate_to_datetime
from threading import Event
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from memreel.errors import ModelFailed
from memreel.forking import PerProcess, delaying_fork
from memreel.settings.llm import Llm
from memreel.settings.sensory import Embedding

FIRST_PAUSE_S = 1.0

_REMEDIES = {
    401: "check {0}.api_key",
    403: "check that {0}.api_key may use {0}.model",
    404: "check {0}.model, and that {0}.base_url ends as the endpoint's docs say (often in /v1)",
    429: "its rate limit is used up; raise {0}.rate_limit_wait_s to wait longer",
}
_NO_QUOTA = "the key has no credit left (insufficient_quota), and waiting will not help"
_PASTED_ROUTE = re.compile(r"/(chat/completions|embeddings)/?$")


class Refused(NamedTuple):
    status: int
    words: str
    """The endpoint's own, in lower case: to be searched, and never shown."""


class _Step(NamedTuple):
    wanted: Callable[[], bool]
    stopping: Event


_step: ContextVar[_Step | None] = ContextVar("step", default=None)


@contextmanager
def only_while(wanted: Callable[[], bool], stopping: Event | None = None) -> Iterator[None]:
    """Within this, wait out a rate limit, and ask `wanted` just before each request.

    A step may wait or make several calls, and its text may be erased meanwhile.
    """
    token = _step.set(_Step(wanted, stopping or Event()))
    try:
        yield
    finally:
        _step.reset(token)


class Endpoint:
    def __init__(
        self, settings: Llm | Embedding, section: str, called: str, route: Callable[[Any], Any]
    ) -> None:
        """`route` finds the resource in the client, which imports it only then."""
        self._settings, self._section, self._called = settings, section, called
        self._create = PerProcess(
            delaying_fork()(lambda: route(_connect(settings)).with_raw_response.create)
        )
        self._paused_until = 0.0
        self._limited_since: float | None = None

    def send(self, **request: Any) -> bytes | Refused:
        while True:
            self._sit_out_pause()
            answer = self._send_once(request)
            if not (isinstance(answer, Refused) and self._is_worth_waiting_for(answer)):
                return answer

    def failure(self, refused: Refused, remedy: str | None = None) -> ModelFailed:
        usual = _REMEDIES.get(refused.status, "see the server's log or status page")
        remedy = _NO_QUOTA if "insufficient_quota" in refused.words else remedy or usual
        return self.fault(f"answered HTTP {refused.status}; {remedy}")

    def fault(self, what: str) -> ModelFailed:
        return ModelFailed(f"the {self._called} endpoint {what.format(self._section)}")

    def _send_once(self, request: dict[str, Any]) -> bytes | Refused:
        create = self._create.get()  # first, so that no fork splits the import
        import openai

        if (step := _step.get()) and not step.wanted():
            raise ModelFailed("the call was not sent, because its inputs have changed")
        try:
            content: bytes = create(**request).content
        except openai.APITimeoutError:
            what = f"did not answer in {self._settings.timeout_s:g} s; raise {{0}}.timeout_s"
        except openai.APIConnectionError:
            what = "cannot be reached; check {0}.base_url and that the server is running"
        except openai.APIStatusError as error:
            self._pause(retry_after_s(error.response.headers))
            return Refused(error.status_code, error.response.text.lower())
        else:
            self._limited_since = None
            return content
        raise self.fault(what)

    def _is_worth_waiting_for(self, refused: Refused) -> bool:
        """Each pause is as long as the limit has lasted. All calls share one patience, or an
        import would wait it out anew for every buffer."""
        if refused.status != 429 or "insufficient_quota" in refused.words or not _step.get():
            return False
        now = time.monotonic()
        self._limited_since = self._limited_since or now
        if (lasted_s := now - self._limited_since) >= self._settings.rate_limit_wait_s:
            return False
        if self._paused_until <= now:
            self._pause(min(max(lasted_s, FIRST_PAUSE_S), self._settings.max_wait_s))
        return self._settings.max_wait_s > 0

    def _pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def _sit_out_pause(self) -> None:
        if (wait_s := self._paused_until - time.monotonic()) <= 0:
            return
        if wait_s > self._settings.max_wait_s:
            raise self.fault(
                f"asked for a pause of {wait_s:.0f} s more; "
                "raise {0}.max_wait_s to wait that long"
            )
        if (step.stopping if (step := _step.get()) else Event()).wait(wait_s):
            raise ModelFailed("the call was not sent, because the store is closing")


def is_openai(settings: Llm | Embedding) -> bool:
    url = settings.base_url
    return url is None or (url.scheme, url.host) == ("https", "api.openai.com")


def _connect(settings: Llm | Embedding) -> Any:
    import openai

    key = settings.api_key.get_secret_value() if settings.api_key else None
    options: dict[str, Any] = {"timeout": settings.timeout_s, "max_retries": 0}
    url = urlsplit(str(settings.base_url or ""))
    base_url = url._replace(path=_PASTED_ROUTE.sub("", url.path), query="").geturl()
    if is_openai(settings):
        key = key or os.environ.get("OPENAI_API_KEY") or "none"  # the client insists on having one
        return openai.OpenAI(base_url=base_url or None, api_key=key, **options)
    query = dict(parse_qsl(url.query))
    headers = {"Accept": "application/json", "Content-Type": "application/json"}
    headers |= {"User-Agent": "memreel", "Authorization": f"Bearer {key or 'none'}"}
    if key and "api-version" in query:  # Azure
        headers["api-key"] = key

    class Elsewhere(openai.OpenAI):
        """What `OPENAI_*` variables hold is for OpenAI's eyes only."""

        @property
        def default_headers(self) -> dict[str, Any]:
            return headers

    return Elsewhere(base_url=base_url, api_key=key or "none", default_query=query, **options)


def retry_after_s(headers: Mapping[str, str]) -> float:
    """The pause that a response asks for: in milliseconds, in seconds, or until a date."""
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value := headers.get(name, "")):
            return float(value) * unit_s
    try:
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except ValueError:
        return 0
