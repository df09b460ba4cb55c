"""What users stored with a release still opens. Journals and recordings have their own tests."""

import shutil
from pathlib import Path

from teled.daemon.cli.emulate import options
from teled.daemon.seats.guest.effects import Hidden
from teled.daemon.service import config
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.blocked import read_blocked
from teled.daemon.service.storage.calls import read_calls
from teled.daemon.service.storage.disk import Folder
from teled.daemon.service.storage.guests import Guests
from teled.daemon.service.storage.level import read_level
from teled.daemon.service.storage.peers import Peers
from teled.emulator.exchange import Exchange
from teled.emulator.live.memory import keep_memory
from teled.wire import messages

FILES = Path(__file__).with_name("released") / "0.2.0"
STATE = Path(__file__).parents[1] / "daemon" / "service" / "released" / "0.2.0"


def ask(exchange, modem, command):
    modem.write(command + b"\r")
    exchange.advance(exchange.now + 5)
    return modem.read()


def test_the_games_of_0_2_0():
    with_guest, timed = Archive(Folder(STATE / "games")).views(0, 9)
    assert (with_guest.peer.guest, with_guest.moves) == (True, ("K10", "L10"))
    assert (timed.options["variant"], timed.time_control) == ("keryo", "5+3")
    assert (timed.moves, timed.takebacks, timed.result.reason) == (("K10", "L10"), 1, "agreement")
    assert [offer.answer for offer in timed.offers] == ["declined", "accepted", "accepted"]


def test_the_callers_of_0_2_0():
    calls = read_calls(Folder(STATE))
    assert {call.peer.name: call.chat for call in calls} == {"Guest": "hello\n", "caller": ""}
    assert read_blocked(Folder(STATE)) == ["203.0.113.7"]
    (known,) = (STATE / "peers").iterdir()
    greeting = Peers(Folder(STATE / "peers")).greeting(bytes.fromhex(known.stem))
    assert messages.decode(greeting).name == "caller"
    guests = Guests(Folder(STATE / "guests"))
    assert guests.sign_in("guest", Hidden.of("wrong"), "00", None, 0) == "wrong"
    assert guests.sign_in("guest", Hidden.of("an example"), "00", None, 0).name == "Guest"


def test_the_level_of_solo_play_of_0_2_0():
    assert read_level(Folder(FILES)) == 3


def test_the_configurations_of_0_2_0():
    daemon = config.load(FILES / "teled.toml", {})
    assert (daemon.guests, daemon.bot, daemon.call_limit, daemon.modem.family) == (
        True,
        2,
        45,
        "usr",
    )
    assert options.read_file(FILES / "emulator.toml")["modems"]["5550001"] == {"model": "usr"}


def test_the_modem_model_and_memory_of_0_2_0(folder):
    exchange = Exchange()
    assert b"Robotics" in ask(exchange, exchange.add("2", model=FILES / "model.toml"), b"ATI3")
    keep_memory(modem := exchange.add("1"), shutil.copytree(FILES / "memory", folder / "memory"))
    ask(exchange, modem, b"ATZ")
    assert b"009" in ask(exchange, modem, b"ATS7?")
