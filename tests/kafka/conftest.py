from contextlib import ExitStack

import pytest

from tests.kafka.support import Site


@pytest.fixture
def site(kafka_url, tmp_path_factory):
    with ExitStack() as stack:
        yield Site(kafka_url, tmp_path_factory, stack)
