"""Names, passwords and the line's secret."""

import pytest

from teled.daemon.api.methods import HangUp
from teled.daemon.seats.guest.terminal.codings import ODD
from tests.daemon.steps import reason
from tests.daemon.seats.guest.callers import called, reconnect, visiting

SECRET = {"secret": b"open sesame"}


def call_again(home, guest):
    home.do(HangUp())
    guest.expect("NO CARRIER")
    return guest.dial(home)


def test_a_password_keeps_the_name_and_the_game():
    home, guest = visiting(password="xyzzy")
    guest.command("play pente")
    guest.command("k10")
    game = home.game
    assert "Pente goes on" in call_again(home, guest).sign_in("GUEST", "xyzzy")
    assert home.game == game
    assert "xyzzy" not in guest.text + repr(home.events) + repr(home.guests_disk.files)


def test_without_a_password_a_namesake_is_a_stranger():
    home, guest = visiting()
    guest.command("play pente")
    first = home.game.peer.id
    call_again(home, guest).sign_in()
    assert home.station.status().peer.id != first
    assert "no game" in guest.command("board")
    assert not home.guests_disk.files


@pytest.mark.parametrize("wrong", ["", "XYZZY"])
def test_three_wrong_passwords_end_the_call(wrong):
    home, guest = visiting(password="xyzzy")
    call_again(home, guest).sign_in("Guest", wrong)
    for _ in range(2):
        guest.command("Guest")
        assert "wrong password" in guest.command(wrong)
    guest.world.reach("idle", home)
    assert reason(home) == "not_authorized"


def test_the_secret_comes_first_and_is_not_shown():
    home, guest = called(station=SECRET)
    guest.expect("Press Return")
    guest.line("")
    guest.expect("Secret:")
    assert "not this line's secret" in guest.command("open")
    assert "Name:" not in guest.text
    assert "Name:" in guest.command("open sesamx\be")
    assert "open" not in guest.text
    assert home.station.status().peer is None


def test_guesses_are_counted_across_calls():
    home, guest = called(medium="listen", station=SECRET)

    def attempt(origin, *guesses):
        reconnect(home, origin)
        return guest.command("\r".join(("", *guesses)))

    for _ in range(4):
        attempt("192.0.2.1", "a", "b", "c")
    assert "Too many wrong guesses" in attempt("192.0.2.1", "open sesame")
    assert "Name:" in attempt("192.0.2.2", "open sesame")
    guest.world.run(600)
    assert "Name:" in attempt("192.0.2.1", "open sesame")


def test_a_blocked_guest_is_told_so():
    home, guest = visiting(password="xyzzy", medium="listen")
    home.kept_out.add(home.station.status().peer.id)
    assert "It is blocked" in guest.command("play")
    reconnect(home)
    assert "It is blocked" in guest.sign_in("Guest", "xyzzy")
    home.kept_out.add("192.0.2.1")
    reconnect(home)
    assert "Name" not in guest.command("")


def test_a_lost_carrier_does_not_enter_a_half_typed_password():
    home, guest = called(station={"has_dcd": False}, baud=300)
    guest.expect("Press Return")
    guest.type("\rGuest\rxyz")
    guest.expect("Password:")
    guest.port.drop_carrier()
    guest.world.reach("idle", home)
    assert not home.guests_disk.files


def test_everything_can_be_typed_ahead():
    home, guest = called(medium="listen", station=SECRET)
    guest.command("\ropen sesame\rGuest\rxyzzy\rplay pente\rk10")
    assert home.game.moves == ("K10",)


def test_return_alone_is_no_guess_at_the_secret_and_is_asked_again():
    _, guest = called(station={"secret": b"sesame"})
    guest.expect("Press Return")
    guest.line("")
    guest.expect("Secret: ")
    assert [guest.command("") for _ in range(4)] == ["\r\nSecret: "] * 4


@pytest.mark.parametrize("name", ["Жора", "漢字"])
def test_utf_8_is_not_taken_for_odd_parity(name):
    home, guest = called(medium="listen", station={"secret": "Bär".encode()})
    guest.sign_in(name, secret="Bär")
    assert home.station.status().peer.name == name
    assert guest.received.isascii()


def test_a_secret_in_utf_8_is_read_byte_by_byte_on_a_slow_line():
    home, guest = called(baud=300, station={"secret": "Bär".encode()})
    guest.sign_in("Guest", secret="Bär")
    assert home.station.status().peer.name == "Guest"


def test_odd_parity_that_looks_like_utf_8_is_still_odd_parity():
    home, guest = called(medium="listen", parity=ODD)
    guest.sign_in("K9")
    assert home.station.status().peer.name == "K9"
