import os

import pytest

from memreel import Memory
from tests.fakes import fake_models

pytest_plugins = ["tests.broker"]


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
