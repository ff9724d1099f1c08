"""An OpenAI-compatible server on loopback that answers from a script.

    with ScriptedLlm(Status(429), "Sure! {not json}", {"facts": []}) as server:
        Memory(path, llm=server.settings)

Each request takes the next reply of the script, and `then` answers all that follow. A reply is
the content as text, a dict to send as JSON, a `Status`, a `CutOff`, or a function from the
`Request` to one of these.
"""

import json
import threading
import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from benchmarks.stand_in import faithful_reply
from memreel.events.base import Usage


class Request(NamedTuple):
    body: dict
    headers: dict
    received_at: float
    path: str

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def data(self):
        return json.loads(self.body["messages"][1]["content"])


class Status(NamedTuple):
    code: int
    headers: dict = {}
    body: str = '{"error": {"message": "scripted"}}'


class CutOff(NamedTuple):
    content: str


def faithful(request):
    return faithful_reply(request.data)


class FaithfulLlm:
    """The same replies, without a server."""

    revision = "faithful"

    def ask(self, instructions, data, reply):
        return reply.model_validate(faithful_reply(data)), Usage(calls=1, prompt_tokens=1)


class ScriptedLlm:
    def __init__(self, *script, then=None):
        self.script = deque(script)
        self.then = Status(500) if then is None else then
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.answer = self._answer
        self.base_url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.settings = {"model": "scripted", "base_url": self.base_url}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        self.requests.append(request)
        try:
            reply = self.script.popleft()
        except IndexError:
            reply = self.then
        match reply(request) if callable(reply) else reply:
            case Status() as status:
                return status
            case CutOff(content):
                return _completion(request, content, "length")
            case str(content):
                return _completion(request, content, "stop")
            case value:
                return _completion(request, json.dumps(value, ensure_ascii=False), "stop")


def _completion(request, content, finish_reason):
    prompt = "".join(message["content"] for message in request.body["messages"])
    message = {"role": "assistant", "content": content}
    usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": 1 + len(content) // 4}
    completion = {
        "id": "scripted",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": usage | {"total_tokens": sum(usage.values())},
    }
    return Status(200, body=json.dumps(completion))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        status = self.server.answer(Request(body, headers, time.monotonic(), self.path))
        payload = status.body.encode()
        try:
            self.send_response(status.code)
            fixed = {"Content-Type": "application/json", "Content-Length": len(payload)}
            for name, value in (fixed | status.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload)
        except ConnectionError:
            pass  # the client timed out, as the test meant it to

    def log_message(self, *_):
        pass
