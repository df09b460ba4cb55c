"""Pairs of stations on virtual time."""

import pytest

from teled.daemon.api.methods import StartGame
from tests.daemon.steps import visit
from tests.simulation.quick import quick_arithmetic
from tests.simulation.world import World


@pytest.fixture
def world():
    with quick_arithmetic():
        yield World(fast=True, tick=0.01)


@pytest.fixture
def pair(world):
    hosts = world.add("one"), world.add("other")
    world.reach("idle")
    return hosts


@pytest.fixture
def call(request, world, pair):
    """The first host has dialled, so the other referees. A test's parameter can reverse that."""
    world.connect(*pair[:: -1 if getattr(request, "param", "") == "referee" else 1])
    return pair


@pytest.fixture
def game(call):
    """A call with a new game of Pente, in which the first host is to move."""
    call[0].do(StartGame("pente"))
    return call


@pytest.fixture
def club(world):
    """A hall with a listener, and three stations that have connected to it."""
    hub = world.add("Hub", modems=0, listens=True)
    callers = [world.add(name, modems=0, joins=True) for name in ("Ann", "Bob", "Cy")]
    for caller in callers:
        visit(caller, hub)
    return hub, *callers
