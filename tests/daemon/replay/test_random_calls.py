"""Whatever stations and guests do on whatever line, each call's file replays in both modes."""

from random import Random

import pytest

from teled.daemon.api import methods
from teled.daemon.replay import files
from teled.games import catalog
from tests.daemon.replay.taping import replayed
from tests.daemon.seats.guest.callers import AnsiTerminal, Teletype, add_terminal, connected
from tests.simulation.world import World

MEDIA = ("modem", "cable", "listen")
PASSWORD = "NQ§Q§AT§Q"  # the modem's driver holds back an N, and paces AT
TYPED = (
    *("play\r", "play laser-chess\r", "play computer\r", "k10\r", "l11\rm12\r", "resign\r"),
    *("draw\r", "undo\r", "yes\r", "no\r", "who\r", "games\r", "scores\r", "board\r", "help\r"),
    *("say AT THE +++ \r", "shout hi\r", "tell home hello\r", "mail\r", "screen\r", "\x1b[A"),
    "\r\nNO CARRIER\r\n",
)


def act(random, host):
    """The owner does something, which may well be refused."""
    choices = [
        methods.StartGame(random.choice(catalog.names()), clock=random.choice([None, "0.2+1"])),
        methods.SendChat(random.choice(["a", "\b", "♞ hello\n", "x" * 300])),
        methods.MakeOffer(random.choice(["draw", "takeback"])),
        *(methods.AcceptOffer(), methods.DeclineOffer(), methods.ClearChat()),
        random.choice([methods.Resign(), methods.ListPresent(), methods.ListScores()]),
    ]
    if (game := host.game) and game.turn == "home" and random.random() < 0.7:
        rules = catalog.load(game.game)
        legal = rules.board(game.position if game.game != "pente" else None).legal_moves()
        choices = [methods.MakeMove(rules.format(random.choice(list(legal))))]
    host.send(random.choice(choices))


def make_world(random, seed, medium):
    baud = random.choice([300, 2400, 19200])
    if medium == "modem":
        return World(seed, baud=baud, fast=True)
    return World(seed, baud=baud, direct=True)


@pytest.mark.parametrize("seed", range(9))
def test_calls_between_stations(tapes, seed):
    random, medium = Random(seed), MEDIA[seed % 3]
    world = make_world(random, seed, medium)
    both = {"guests": random.random() < 0.5, "secret": random.choice([None, b"sesame"])}
    if medium == "listen":
        home = world.add("home", modems=0, listens=True, **both)
        away = world.add("away", modems=0, joins=True, **both)
    else:
        home, away = (world.add(n, has_dcd=random.random() < 0.5, **both) for n in ("home", "away"))
    for _ in range(2):
        if medium == "listen":
            away.send(methods.Dial())
            socket = world.join(away, home)
            world.reach("connected")
        elif home.state != "connected":  # by a redial
            world.connect(*random.sample([home, away], 2))
        world.set_faults(ber=random.choice([0, 1e-3]))
        for _ in range(25):
            act(random, random.choice([home, away]))
            world.run(random.choice([0, 0.1, 1, 3]))
        world.set_faults(ber=0)
        if medium == "listen":
            socket.close()
        elif medium == "modem" and random.random() < 0.5:
            home.port.drop_carrier()
        else:
            random.choice([home, away]).send(methods.HangUp())
        world.run(60)
    verdicts = replayed(tapes)
    assert len(verdicts) >= 4
    assert sum(verdict.chat + verdict.moves for verdict in verdicts) > 0
    assert {verdict.mode for verdict in verdicts if verdict.games or verdict.chat} == {"exact"}


@pytest.mark.parametrize("seed", range(9))
def test_guests_calls(tapes, seed):
    random, medium = Random(seed), MEDIA[seed % 3]
    world = make_world(random, seed, medium)
    kinds = random.choices([Teletype, AnsiTerminal], k=3)
    if medium == "listen":
        home = world.add("home", modems=0, listens=True, guests=True)
        guests = [connected(home, kind) for kind in kinds]
    else:
        home = world.add("home", guests=True, has_dcd=random.random() < 0.5)
        guests = [add_terminal(world, kinds[0]).dial(home)]
    for number, guest in enumerate(guests):
        guest.sign_in(f"Guest{number}", PASSWORD)
    for _ in range(40):
        if random.random() < 0.3:
            act(random, home)
        else:
            random.choice(guests).type(random.choice(TYPED))
        world.run(random.choice([0, 0.1, 1, 3]))
    home.station.stop(home.now)
    world.run(30)
    assert [verdict.mode for verdict in replayed(tapes)][: len(guests)] == ["exact"] * len(guests)
    assert not any("%C2%A7" in path.read_text() for path in files.find(tapes))
