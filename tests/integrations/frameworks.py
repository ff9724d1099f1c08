"""Each framework's agent behind one small interface, with that framework's own fake model.

A script holds the replies: text, or `TOOL` to call the tool. `shown` has the system prompts.
"""

import asyncio
import json

import agents
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from memreel.integrations.langchain import MemreelMiddleware
from memreel.integrations.openai_agents import MemreelHooks
from memreel.integrations.pydantic_ai import MemreelCapability

TOOL = object()
SYSTEM = "Be brief."


def look_up() -> str:
    """Look something up."""
    return "I live in Gotham."


async def _drained(stream):
    return [each async for each in stream]


class LangChain:
    def __init__(self, memory, user_id, script, **options):
        self.shown = shown = []

        class Model(GenericFakeChatModel):
            def bind_tools(self, *_, **__):
                return self

            def _generate(self, messages, *arguments, **named):
                shown.append(messages[0].text)
                return super()._generate(messages, *arguments, **named)

        call = AIMessage("", tool_calls=[{"name": "look_up", "args": {}, "id": "1"}])
        self._agent = create_agent(
            Model(messages=iter([call if reply is TOOL else reply for reply in script])),
            [look_up],
            system_prompt=SYSTEM,
            middleware=[MemreelMiddleware(memory, user_id, **options)],
            checkpointer=InMemorySaver(),
        )
        self._config = {"configurable": {"thread_id": "thread"}}

    def say(self, text, how="sync", context=None):
        given, named = ({"messages": [("user", text)]}, self._config), {"context": context}
        if how == "sync":
            return self._agent.invoke(*given, **named)["messages"][-1].text
        if how == "async":
            return asyncio.run(self._agent.ainvoke(*given, **named))["messages"][-1].text
        chunks = asyncio.run(_drained(self._agent.astream(*given, stream_mode="messages", **named)))
        return "".join(chunk.text for chunk, _ in chunks)

    def history(self):
        return str(self._agent.get_state(self._config).values)


class OpenAiAgents:
    def __init__(self, memory, user_id, script, **options):
        call = function_call("look_up", {}, call_id="1")
        steps = [
            [call if r is TOOL else assistant_message(r, item_id=f"m{n}")]
            for n, r in enumerate(script)
        ]
        self._model, self._history = ScriptedModel(steps), []
        tools = [agents.function_tool(look_up)]
        self._agent = agents.Agent("one", instructions=SYSTEM, model=self._model, tools=tools)
        self._hooks = MemreelHooks(memory, user_id, **options)

    @property
    def shown(self):
        return [call.system_instructions for call in self._model.calls]

    def say(self, text, how="sync", context=None):
        given = self._agent, [*self._history, {"role": "user", "content": text}]
        config = self._hooks.run_config(tracing_disabled=True)
        named = {"hooks": self._hooks, "run_config": config, "context": context}

        async def run():
            if how != "streamed":
                return await agents.Runner.run(*given, **named)
            await _drained((result := agents.Runner.run_streamed(*given, **named)).stream_events())
            return result

        result = agents.Runner.run_sync(*given, **named) if how == "sync" else asyncio.run(run())
        self._history = result.to_input_list()
        return result.final_output

    def history(self):
        return json.dumps(self._history)


class PydanticAi:
    def __init__(self, memory, user_id, script, **options):
        self.shown, self._history, replies = [], [], iter(script)

        def answer(_, info):
            self.shown.append(info.instructions)
            reply = next(replies)
            return ModelResponse(
                [ToolCallPart("look_up", {}) if reply is TOOL else TextPart(reply)]
            )

        async def stream(messages, info):
            for character in answer(messages, info).text:
                yield character

        self._agent = pydantic_ai.Agent(
            FunctionModel(answer, stream_function=stream),
            instructions=SYSTEM,
            tools=[look_up],
            capabilities=[MemreelCapability(memory, user_id, **options)],
        )

    def say(self, text, how="sync", context=None):
        named = {"message_history": self._history, "deps": context}

        async def run():
            if how == "async":
                return (result := await self._agent.run(text, **named)), result.output
            async with self._agent.run_stream(text, **named) as result:
                return result, await result.get_output()

        if how == "sync":
            output = (result := self._agent.run_sync(text, **named)).output
        else:
            result, output = asyncio.run(run())
        self._history = result.all_messages()
        return output

    def history(self):
        """Less the note of each request's instructions, which is never sent again."""
        return str([message.parts for message in self._history])
