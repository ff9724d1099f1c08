"""LangChain's first agent, with a memory.

pip install '.[langchain]' langchain-openai
OPENAI_API_KEY=... python examples/langchain_agent.py "I am allergic to peanuts."
OPENAI_API_KEY=... python examples/langchain_agent.py "What am I allergic to?"
"""

import sys

from langchain.agents import create_agent

from memreel import Memory
from memreel.integrations.langchain import MemreelMiddleware

with Memory("memory") as memory:
    agent = create_agent(
        "openai:gpt-4.1-mini",
        system_prompt="You are a helpful assistant.",
        middleware=[MemreelMiddleware(memory, user_id="me")],
    )
    result = agent.invoke({"messages": [{"role": "user", "content": sys.argv[1]}]})
    print(result["messages"][-1].text)
