"""Telling a teled from a terminal."""

import pytest

from teled.daemon.api.methods import Block, Dial, HangUp
from teled.daemon.line.io import PortOpened, Received, Write
from teled.daemon.line.modem import Driver, ModemSettings
from teled.daemon.line.session import Carrier
from teled.daemon.seats.guest import incoming
from teled.daemon.seats.peer.session import WireStart
from tests.daemon.seats.guest.callers import add_terminal, called, visiting
from tests.daemon.steps import reason
from tests.simulation.world import World

MEDIA = ("modem", "cable", "listen")


def are_two_teleds(*hosts):
    return not any(host.status.peer.guest for host in hosts)


@pytest.mark.parametrize("medium", MEDIA)
def test_a_terminal_is_welcomed_in_plain_ascii_and_becomes_a_guest(medium):
    home, guest = called(medium=medium)
    guest.expect("Press Return")
    assert guest.received.replace(b"\r", b"").replace(b"\n", b"").decode("ascii").isprintable()
    guest.sign_in("Some  One ", welcomed=True)
    peer = home.status.peer
    assert (home.state, peer.name, peer.guest) == ("connected", "Some One", True)


@pytest.mark.parametrize(
    ("medium", "ssh", "advice"),
    [
        ("modem", False, "guests are not let in."),
        ("listen", False, "use teled join HOST:6400"),
        ("listen", True, "use teled join HOST:6400 or ssh -p 6400 HOST"),
    ],
)
def test_without_guests_a_terminal_is_told_in_one_line(medium, ssh, advice):
    home, guest = called(medium=medium, station={"guests": False, "ssh": ssh})
    guest.settle()
    guest.world.run(5)
    guest.line("")
    guest.world.run(5)
    assert guest.text.endswith(advice + "\r\n")
    assert guest.received.count(b"teled, ") == 1
    assert b"~" not in guest.received
    guest.world.run(15)
    assert "--guests" in home.status.message


def test_without_guests_a_terminal_on_a_cable_is_told_when_it_presses_return():
    _, guest = called(medium="cable", station={"guests": False})
    guest.world.run(5)
    guest.line("")
    guest.world.run(10)
    assert guest.received.endswith(incoming.NO_GUESTS)


def test_a_teled_caller_is_not_kept_waiting(monkeypatch):
    def greeting_s():
        world = World(baud=300, fast=True, tick=0.01)
        caller, callee = world.add("caller"), world.add("callee", guests=True)
        world.connect(caller, callee)
        assert are_two_teleds(caller, callee)
        return world.now

    def greet_at_once(context, start, now):
        if isinstance(start, Carrier):
            start = WireStart(start, context.peer.nonce())
        return incoming.begin(context, start, now)

    listening_first = greeting_s()
    monkeypatch.setattr("teled.daemon.station.connection.begin", greet_at_once)
    assert listening_first - greeting_s() < 0.1


@pytest.mark.parametrize("junk", [b"\r", b"\rGuest\r", b"\x8d", b"~\x01"])
@pytest.mark.parametrize("late", [0, 25])
def test_a_teled_gets_the_wire_after_the_welcome_and_after_noise(junk, late):
    world = World(direct=True, tick=0.01)
    home, away = world.add("Home", guests=True), world.add("Away")
    away.unplug()
    world.run(late)
    home.feed(home.ports[0].connection, Received(junk))
    world.run(3)
    away.plug()
    world.reach("connected")
    assert are_two_teleds(home, away)


@pytest.mark.parametrize("plugged_at", [0, 0.55, 0.65, 0.7, 10])
def test_two_ends_of_a_cable_that_take_guests_find_each_other(plugged_at):
    world = World(direct=True, tick=0.01)
    one, other = world.add("one", guests=True), world.add("other", guests=True)
    other.unplug()
    world.run(plugged_at)
    other.plug()
    assert world.run(10, lambda: one.state == other.state == "connected")
    assert are_two_teleds(one, other)
    one.do(HangUp())
    assert not world.run(100, lambda: "waiting" in (one.state, other.state))
    one.crash()
    one.boot()
    world.reach("connected")


def test_a_call_that_home_placed_welcomes_nobody():
    world = World(fast=True)
    home, terminal = world.add("Home", guests=True), add_terminal(world)
    terminal.type("ATS0=1\r")
    world.reach("idle", home)
    home.send(Dial("5550002"))
    world.run(10)
    assert "~" in terminal.text
    assert "Press Return" not in terminal.text


def test_after_a_goodbye_on_a_cable_return_begins_another_visit():
    home, guest = visiting(medium="cable")
    guest.command("bye")
    assert (home.state, reason(home)) == ("idle", "peer_hangup")
    guest.sign_in(welcomed=True)
    assert home.state == "connected"


@pytest.mark.parametrize(("typed", "seconds"), [("", 30), ("\r", 60), ("\rGuest\r", 60)])
def test_a_caller_who_gives_no_name_is_dropped_however_much_it_types(typed, seconds):
    _, guest = called(medium="listen")
    guest.type(typed)
    while not guest.port.is_closed:
        guest.type("x")
        guest.world.run(1)
    assert seconds <= guest.world.now <= seconds + 2


def test_a_teled_that_greets_while_a_guest_is_being_sent_away_does_not_take_over():
    home, guest = called(medium="cable", baud=115200)
    world = home.world
    guest.expect("Press Return")
    guest.line("")
    guest.expect("Name:")
    assert world.run(70, lambda: home.state == "hanging_up")
    world.hosts.remove(guest)
    guest.port.read()
    world._devices -= 1
    world.add("friend")
    assert world.run(10, lambda: home.state != "hanging_up")


def test_a_teled_that_forgot_direct_does_not_sign_in_with_its_modem_commands():
    home, terminal = called(medium="listen")
    driver, world = Driver(ModemSettings(), 2400), home.world
    outputs = driver.feed(PortOpened(), world.now)
    for _ in range(250):
        terminal.type(b"".join(each.data for each in outputs if isinstance(each, Write)))
        world.run(0.1)
        assert "Name" not in terminal.text
        outputs = driver.tick(world.now)
    assert "needs --direct" in home.status.message


@pytest.mark.parametrize(("medium", "speaks_of_baud"), [("listen", False), ("modem", True)])
def test_a_silent_caller_on_a_network_is_not_blamed_on_the_speed(medium, speaks_of_baud):
    home, _ = called(medium=medium)
    home.world.run(31)
    assert ("--baud" in home.status.message) == speaks_of_baud


@pytest.mark.parametrize("guests", [True, False])
def test_a_blocked_caller_who_presses_nothing_is_told_and_not_welcomed(guests):
    home, guest = called(medium="listen", station={"guests": guests})
    home.do(Block("192.0.2.1"))
    guest.expect("does not take your calls", seconds=2)
    assert "This is teled" not in guest.text
    assert home.world.run(2, lambda: guest.port.is_closed)
    assert reason(home) == "blocked"
