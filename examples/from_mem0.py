"""A program written for mem0. Only its import has changed.

python examples/from_mem0.py "I am allergic to peanuts."
python examples/from_mem0.py "What am I allergic to?"
"""

import sys

from memreel.integrations.mem0 import Memory

memory = Memory()
for found in memory.search(sys.argv[1], filters={"user_id": "me"}, top_k=3)["results"]:
    print(found["memory"])
memory.add([{"role": "user", "content": sys.argv[1]}], user_id="me")
memory.close()
