import pytest

from tests.importers.samples import reader


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)
