"""The OpenAI Agents SDK's first agent, with a memory.

pip install '.[openai-agents]'
OPENAI_API_KEY=... python examples/openai_agent.py "I am allergic to peanuts."
OPENAI_API_KEY=... python examples/openai_agent.py "What am I allergic to?"
"""

import sys

from agents import Agent, Runner

from memreel import Memory
from memreel.integrations.openai_agents import MemreelHooks

agent = Agent(name="Assistant", instructions="You are a helpful assistant.")

with Memory("memory") as memory:
    hooks = MemreelHooks(memory, user_id="me")
    result = Runner.run_sync(agent, sys.argv[1], hooks=hooks, run_config=hooks.run_config())
    print(result.final_output)
