import asyncio
import inspect
import threading

import pytest

from memreel import AsyncMemory, Memory
from memreel.errors import InvalidInput
from memreel.store.asynchronous import BATCH, THREADS
from tests.fakes import fake_models


def test_every_verb_of_memory_is_there_with_the_same_parameters():
    verbs = {name for name in vars(Memory) if not name.startswith("_")} - {"work"}

    def parameters(owner):
        return {verb: inspect.signature(getattr(owner, verb)).parameters for verb in verbs}

    assert parameters(AsyncMemory) == parameters(Memory)


def test_it_remembers_recalls_and_replays(folder):
    async def main():
        async with AsyncMemory(folder, models=fake_models()) as memory:
            await asyncio.gather(
                memory.add("I live in Porto.", "ana"), memory.add("I live in Oslo.", user_id="bo")
            )
            assert (await memory.flush()).formed == 2
            assert [hit.text for hit in await memory.search("live", "bo")] == ["I live in Oslo."]
            assert "Porto" in "".join([step.summary async for step in memory.replay("ana")])
            with pytest.raises(InvalidInput, match="limit"):
                await memory.search("live", "ana", limit=0)

    asyncio.run(main())


def test_events_come_in_order_across_batches_and_can_be_followed(memory):
    memory.add([f"Parcel {n} came." for n in range(BATCH + 1)], "ana")

    async def main():
        async with AsyncMemory(memory) as wrapper:
            followed = wrapper.events("ana", types=["TurnRecorded"], follow=True)
            said = [(await anext(followed)).data.content for _ in range(BATCH + 1)]
            assert said == [f"Parcel {n} came." for n in range(BATCH + 1)]
            following = asyncio.ensure_future(anext(followed))
            await wrapper.add("One more.", "ana")
            assert (await following).data.content == "One more."
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(followed), 0.1)

    asyncio.run(main())
    assert memory.users() == ["ana"], "a Memory that was passed in stays open"


def test_any_number_of_sleeps_holds_up_neither_the_loop_nor_a_search(memory):
    release = threading.Event()
    memory.sleep = release.wait

    async def main():
        async with AsyncMemory(memory) as wrapper:
            sleeps = asyncio.gather(*(wrapper.sleep() for _ in range(sum(THREADS.values()))))
            try:
                await asyncio.wait_for(wrapper.add("I live in Porto.", "ana"), 30)
                assert await asyncio.wait_for(wrapper.search("Porto", "ana"), 30)
                assert not sleeps.done()
            finally:
                release.set()
            await sleeps

    asyncio.run(main())
