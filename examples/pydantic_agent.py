"""pydantic-ai's first agent, with a memory.

pip install '.[pydantic-ai]' 'pydantic-ai-slim[openai]'
OPENAI_API_KEY=... python examples/pydantic_agent.py "I am allergic to peanuts."
OPENAI_API_KEY=... python examples/pydantic_agent.py "What am I allergic to?"
"""

import sys

from pydantic_ai import Agent

from memreel import Memory
from memreel.integrations.pydantic_ai import MemreelCapability

with Memory("memory") as memory:
    agent = Agent(
        "openai-chat:gpt-4.1-mini",
        instructions="You are a helpful assistant.",
        capabilities=[MemreelCapability(memory, user_id="me")],
    )
    print(agent.run_sync(sys.argv[1]).output)
