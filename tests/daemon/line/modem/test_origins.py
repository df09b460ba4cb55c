"""Who is calling: from a modem's words to the block list."""

import pytest

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Block, Dial, Unblock
from tests.simulation.world import World


def test_a_private_caller_is_kept_out_and_the_same_line_gets_in_by_its_number():
    world = World(fast=True)
    home, away = world.add("home", model="conexant"), world.add("away")
    home.do(Block("p"))
    world.reach("idle")
    with pytest.raises(ApiError, match="blocked"):
        away.do(Dial(f"*67{home.number}"))
    world.connect(away, home)
    assert home.status.origin == away.number


def test_the_address_that_retro_wifi_gives_as_it_answers_is_the_origin():
    world = World()
    home, away = (world.add(name, model="retro-wifi") for name in ("home", "away"))
    world.line.alias("203.0.113.7", away.number)
    home.do(Block("203.0.113.7"))
    world.reach("idle")
    with pytest.raises(ApiError, match="blocked"):
        away.do(Dial(home.number))
    home.do(Unblock("203.0.113.7"))
    world.connect(away, home)
    assert (home.status.origin, away.status.origin) == ("203.0.113.7", None)


@pytest.mark.parametrize(("then", "origin"), [(b"NMBR = O", "O"), (b"RING", None)])
def test_auto_answer_waits_for_caller_id_or_the_second_ring(then, origin):
    world = World()
    home = world.add("home", model="conexant")
    world.reach("idle")
    home.port.emit(b"\r\nRING\r\n")
    world.run(3)
    assert home.state == "ringing"
    home.port.emit(b"\r\n%s\r\n" % then)
    world.run(0.5)
    assert (home.port.state, home.status.origin) == ("answering", origin)
