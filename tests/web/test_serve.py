import os
import socket
import subprocess
import sys

import httpx
import pytest

from memreel import Memory
from memreel.errors import InvalidInput
from memreel.interfaces.http import serve
from tests.fakes import fake_models

TOKEN = "0123456789abcdef"
MAIN = "from memreel.interfaces.cli import main; main()"


def command(folder, *options, before="pass"):
    code = f"import sys; {before}; {MAIN}"
    return [sys.executable, "-c", code, "serve", "--store", folder, "--port", "0", *options]


def test_the_command_serves_with_a_token_and_stops_cleanly_on_sigterm(folder):
    body = {"user_id": "ana", "messages": {"id": "t", "content": "I live in Porto."}}
    environment = os.environ | {"MEMREEL_TOKEN": TOKEN}
    fake = "import memreel.runtime.node as node, tests.fakes; node.Models = tests.fakes.fake_models"
    with subprocess.Popen(
        command(folder, before=fake), env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert httpx.post(f"{url}/v1/add", json=body, timeout=30).status_code == 401
            headers = {"Authorization": f"Bearer {TOKEN}"}
            assert httpx.post(f"{url}/v1/add", json=body, headers=headers, timeout=30).is_success
        finally:
            server.terminate()

    assert server.returncode == 0
    with Memory(folder, models=fake_models()) as memory:
        assert [hit.turn_ids for hit in memory.search("Porto", "ana")] == [("t",)]


def test_the_command_names_the_extra_that_is_missing(folder):
    without = "sys.modules['fastapi'] = None"
    result = subprocess.run(command(folder, before=without), capture_output=True, text=True)

    assert result.returncode == 1
    assert "memreel[server]" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("allowed_hosts", [[], ["memory.example"]])
def test_an_open_address_without_a_token_is_refused_before_listening(memory, allowed_hosts):
    with pytest.raises(InvalidInput, match="needs a bearer token"):
        serve(memory, host="0.0.0.0", port=0, allowed_hosts=allowed_hosts)


def test_a_port_in_use_is_named(memory):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InvalidInput, match=f"port {port}: Address already in use"):
            serve(memory, port=port)
