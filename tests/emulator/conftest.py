"""A pair of modems on virtual time, before and during a call."""

import pytest

from tests.emulator.virtual import Pair


@pytest.fixture
def pair():
    return Pair()


@pytest.fixture
def call():
    return Pair().connect()
