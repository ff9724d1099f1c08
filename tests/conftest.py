import os

import pytest

from memreel import Memory
from tests.fakes import fake_models

pytest_plugins = ["tests.broker"]


@pytest.hookimpl(tryfirst=True)  # before markers select and group the tests
def pytest_collection_modifyitems(items):
    for item in items:
        if hasattr(item, "callspec") and item.callspec.params.get("reranker"):
            item.add_marker("torch")
        # A parameter may name the fixture. In one group, the tests share one broker.
        if "broker" in item.fixturenames or item.get_closest_marker("kafka"):
            item.add_marker(pytest.mark.xdist_group("kafka"))


@pytest.fixture(autouse=True)
def no_settings_from_the_shell(monkeypatch):
    for name in os.environ:
        if name.startswith("MEMREEL_"):
            monkeypatch.delenv(name)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def memory(folder):
    """A store with fake models."""
    with Memory(folder, models=fake_models(), worker={"retry_delay_s": 0}) as memory:
        yield memory
