"""What users stored with a release still opens. Journals and recordings have their own tests."""

import os
import shutil
from pathlib import Path

from teled.daemon.api import methods
from teled.daemon.cli.emulate import options
from teled.daemon.hall import passwords
from teled.daemon.hall.closed import do_while_closed
from teled.daemon.service import config
from teled.daemon.store import backup
from teled.daemon.store.folder import holding
from teled.emulator.exchange import Exchange
from teled.emulator.live.memory import keep_memory
from tests.daemon.store.older import games_of, sample

FILES = Path(__file__).with_name("released") / "0.2.0"


def ask(exchange, modem, command):
    modem.write(command + b"\r")
    exchange.advance(exchange.now + 5)
    return modem.read()


def test_the_games_of_0_2_0(folder):
    with holding(sample("0.2.0", folder / "old")) as store:
        with_guest, timed = games_of(store)
    assert (with_guest.peer.guest, with_guest.moves) == (True, ("K10", "L10"))
    assert (timed.options["variant"], timed.time_control) == ("keryo", "5+3")
    assert (timed.moves, timed.takebacks, timed.result.reason) == (("K10", "L10"), 1, "agreement")
    assert [offer.answer for offer in timed.offers] == ["declined", "accepted", "accepted"]


def test_the_callers_of_0_2_0(folder):
    with holding(sample("0.2.0", folder / "old")) as store:
        calls, guest = store.calls.newest(9), store.users.named("guest")
        assert {call.peer.name: call.chat for call in calls} == {"Guest": "hello\n", "caller": ""}
        assert store.users.blocked() == ["203.0.113.7"]
        assert len(store.games.open_ids(guest.id)) == 1
    assert guest.name == "Guest"
    assert passwords.fits(guest.password, "an example")
    assert not passwords.fits(guest.password, "wrong")


def test_the_level_of_solo_play_of_0_2_0(folder):
    shutil.copy(FILES / "level.json", folder)
    with holding(folder) as store:
        assert store.users.owner().level == 3


def test_the_configurations_of_0_2_0():
    daemon = config.load(FILES / "teled.toml", {})
    (line,) = daemon.line
    assert (line.guests, daemon.bot, line.call_limit, line.modem.family) == (True, 2, 45, "usr")
    assert options.read_file(FILES / "emulator.toml")["modems"]["5550001"] == {"model": "usr"}


def test_the_modem_model_and_memory_of_0_2_0(folder):
    exchange = Exchange()
    assert b"Robotics" in ask(exchange, exchange.add("2", model=FILES / "model.toml"), b"ATI3")
    keep_memory(modem := exchange.add("1"), shutil.copytree(FILES / "memory", folder / "memory"))
    ask(exchange, modem, b"ATZ")
    assert b"009" in ask(exchange, modem, b"ATS7?")


def test_the_store_of_0_3_0(folder):
    copy = shutil.copy(FILES.with_name("0.3.0") / "teled.db", folder / "backup.db")
    backup.restore(folder / "state", copy)
    with holding(folder / "state") as store:

        def ask(method):
            return do_while_closed(store, method, os.urandom, 0)

        waiting, rated = ask(methods.ListGames())
        assert (waiting.moves, waiting.offer.kind, waiting.suspended) == (("e2e3",), "draw", True)
        assert (rated.ply, rated.time_control, rated.result.winner) == (9, "5+3", "away")
        ratings = [(each.name, round(each.rating)) for each in ask(methods.ListScores("pente"))]
        assert ratings == [("Garage", 1662), ("Attic", 1338)]
        assert [each.text for each in ask(methods.ListMail())] == ["Again tomorrow?"]
        assert [each.chat for each in ask(methods.ListCalls())] == ["", "good game\n"]
        assert ask(methods.ListBlocked()) == ["203.0.113.7"]
        assert ask(methods.SetWelcome()) == "Mind your pairs."
        guest = store.users.named("Porch")
        assert passwords.fits(guest.password, "an example")
        assert [each.terms.clock.days for each in store.games.challenges(guest.id)] == [3]


def test_the_configuration_of_0_3_0():
    daemon = config.load(FILES.with_name("0.3.0") / "teled.toml", {})
    modem, listener = daemon.line
    assert (daemon.max_callers, modem.modem.family, modem.guests) == (50, "usr", True)
    assert (listener.baud, listener.ssh) == (115200, False)
