"""Pairs of stations on virtual time."""

import pytest

from teled.daemon.api.methods import StartGame
from tests.simulation.world import World


@pytest.fixture
def world():
    return World(fast=True, tick=0.01)


@pytest.fixture
def pair(world):
    hosts = world.add("one"), world.add("other")
    world.reach("idle")
    return hosts


@pytest.fixture
def call(world, pair):
    world.connect(*pair)
    return pair


@pytest.fixture
def game(call):
    """A call with a new game of Pente, in which the first host is to move."""
    call[0].do(StartGame("pente"))
    return call
