"""A folder into which simulated hosts record."""

import pytest

from tests.daemon.replay.taping import taping


@pytest.fixture
def tapes(folder):
    with taping(folder):
        yield folder
