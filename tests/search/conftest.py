import pytest

from tests.search.asking import Asking


@pytest.fixture
def ana():
    return Asking()
