"""Two agents and a team share one store. Each agent sees its own scope and the team, and no more.

python examples/team.py
"""

import tempfile

from memreel import Memory, Rights
from memreel.errors import Forbidden

TEAM = "team:acme"


def agent(store: Memory, scope: str) -> Memory:
    """Over HTTP, a token with the same `write` gives the same view."""
    return store.within(Rights(write=[{"user_id": "ana", "scopes": [scope]}, TEAM]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as store:
        coder, travel = agent(store, "code"), agent(store, "travel")

        coder.add("I review the deploy script before every release.", "ana")
        travel.add("I always book an aisle seat for the offsite flight.", "ana")
        coder.add({"name": "Ana", "content": "The offsite is in Lisbon."}, TEAM, at="2025-03-03")
        store.add({"name": "Ben", "content": "The offsite moved to Porto."}, TEAM, at="2025-04-04")
        store.add({"name": "Ben", "content": "Priya books the offsite hotel."}, TEAM, "hotel")
        store.add({"name": "Ben", "content": "She is on sick leave until May."}, TEAM, "hotel")
        store.sleep(now="2025-04-05")

        for name, memory in (("coder", coder), ("travel agent", travel)):
            print(f"The {name} is given:")
            print(memory.context("Where is the offsite?", "ana", also=[TEAM]).text)
        try:
            coder.search("seat", "ana", scope="travel")
        except Forbidden as refusal:
            print(f"The coder is refused: {refusal}")

        receipt = store.erase(TEAM, mentioning="Priya")
        is_sound = store.verify(receipts=[receipt]).ok
        print(f"Turns about Priya erased: {receipt.turns}. The receipt verifies: {is_sound}.")
