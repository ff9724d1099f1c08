"""The short form of `benchmarks.failover`: fake models, and quicker verdicts of death."""

import shutil

import pytest

from benchmarks.failover.drill import drill
from tests.broker import unavailable

SERVER = """
import memreel.runtime.node as node, tests.fakes
from memreel.interfaces.cli import main

node.Models = tests.fakes.fake_models
main()
"""
FAULTS = [
    "kill the leader",
    "kill the transaction coordinator",
    "kill a server",
    "freeze a server",
    "add a server",
]


@pytest.mark.kafka
@pytest.mark.slow
@pytest.mark.timeout(1500)
def test_three_brokers_and_three_servers_lose_nothing_through_kills_and_a_freeze(tmp_path):
    if not shutil.which("java"):
        unavailable("this test needs Java, which is not on the PATH")
    figures = drill(tmp_path, FAULTS, ["-c", SERVER], silence_s=5)
    print(figures)
    assert figures["problems"] == []
    assert min(figures["turns"], figures["erasures"]) > len(FAULTS)
