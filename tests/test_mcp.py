import os
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from memreel import Models
from memreel.interfaces.mcp import build_server

pytestmark = pytest.mark.anyio

SERVER = """
import sys
from memreel import Memory
from memreel.interfaces.mcp import serve
from tests.fakes import fake_models

with Memory(sys.argv[1], models=fake_models()) as memory:
    serve(memory, "ana")
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def client(memory):
    async with Client(build_server(memory, "ana")) as client:
        yield client


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result.content
    return result.content[0].text


async def recall(client, query, **arguments):
    result = await client.call_tool("recall", {"query": query} | arguments)
    return result.structured_content["memories"]


async def remember(client, text, **arguments):
    return (await call(client, "remember", text=text, **arguments)).split()[-1].rstrip(".")


async def test_a_client_remembers_and_recalls_over_stdio_beside_another_process(memory, folder):
    memory.add("My sister lives in Porto.", "ana")
    memory.flush()
    server = StdioServerParameters(
        command=sys.executable, args=["-c", SERVER, str(folder)], cwd=Path(__file__).parents[1]
    )
    async with Client(server) as client:
        await remember(client, "I keep two hives of bees.")
        assert "bees" in (await recall(client, "hives of bees"))[0]["text"]
        assert "bees" in memory.search("hives of bees", "ana")[0].text
        [sister, *_] = await recall(client, "sister")
        await call(client, "correct", memory_id=sister["id"], text="My sister lives in Braga.")
    assert "Braga" in memory.search("sister", "ana")[0].text
    assert memory.verify().ok


async def test_the_command_answers_initialize_before_any_model_loads(folder, tmp_path):
    server = StdioServerParameters(
        command=os.fspath(Path(sys.executable).with_name("memreel")),
        args=["mcp", "--store", str(folder), "--user", "ana"],
        env={"PYTHONPROFILEIMPORTTIME": "1"},
    )
    with (tmp_path / "stderr").open("w+") as log:
        async with Client(stdio_client(server, log), mode="legacy") as client:
            tools = (await client.list_tools()).tools
        log.seek(0)
        imported = {line.rpartition("|")[2].strip() for line in log}
    names = ["remember", "recall", "profile", "get", "why", "correct", "forget"]
    assert [tool.name for tool in tools] == names
    assert not any("user_id" in tool.input_schema["properties"] for tool in tools)
    assert "memreel.interfaces.mcp" in imported
    assert not imported & {"torch", "transformers", "onnxruntime"}


async def test_what_was_just_remembered_can_be_explained_corrected_and_forgotten(client):
    turn_id = await remember(client, "My sister lives in Porto.")
    assert "Porto" in await call(client, "why", memory_id=turn_id)
    await call(client, "correct", memory_id=turn_id, text="My sister lives in Braga.")
    [found] = await recall(client, "sister")
    assert found["text"] == "My sister lives in Braga."
    await call(client, "forget", memory_id=found["id"])
    assert await recall(client, "sister") == []


async def test_a_turn_that_made_several_memories_asks_which_to_correct(client):
    turn_id = await remember(
        client, "My sister lives in Porto. " + "I keep two hives of bees. " * 20
    )
    said = await call(client, "correct", memory_id=turn_id, text="Braga", fails=True)
    assert "correct one of them" in said
    assert "Porto" in said


async def test_recall_goes_by_when_things_were_said(client):
    await remember(client, "I ran in Oslo.", at="2022-05-01")
    await remember(client, "I ran in Rome.", at="2024-05-01")
    [found] = await recall(client, "ran", until="2023-01-01")
    assert (found["said_at"], found["speaker"]) == ("2022-05-01T00:00:00Z", "user")


@pytest.mark.parametrize("known", [False, True])
async def test_nothing_of_another_user_is_shown_named_or_changed(client, memory, known):
    memory.add("My locker code is 4711.", "bartholomew")
    memory.flush()
    [secret] = memory.memories("bartholomew")
    if known:
        await remember(client, "I keep bees.")
    answers = [
        await call(client, "recall", query="locker code", user_id="bartholomew"),
        await call(client, "why", memory_id=secret.id, fails=True),
        await call(client, "forget", memory_id=secret.id, fails=True),
        await call(client, "correct", memory_id=secret.id, text="None.", fails=True),
    ]
    assert not any(word in answer for answer in answers for word in ("bartholomew", "4711"))
    assert all(("no memory" if known else "nothing has been") in answer for answer in answers[1:])
    assert memory.memories("bartholomew") == [secret]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("remember", {"text": " "}, "text: is empty"),
        ("remember", {"text": "Hi", "at": "soon"}, "at: "),
        ("remember", {"text": "x" * 600_000}, "over the limit"),
        ("recall", {"query": "Hi", "since": "soon"}, "since: "),
    ],
    ids=["empty", "time", "size", "filter"],
)
async def test_a_bad_argument_reaches_the_model_with_its_cause(client, tool, arguments, cause):
    assert cause in await call(client, tool, fails=True, **arguments)


@pytest.mark.parametrize("budget", [100, 300])
async def test_the_whole_reply_of_a_recall_fits_its_budget(client, memory, budget):
    memory.add([f"My beehive number {n} stands in the orchard." for n in range(40)], "ana")
    reply = await call(client, "recall", query="beehive orchard", max_tokens=budget)
    assert "beehive" in reply
    assert Models(memory.settings).tokens.count(reply) <= budget
