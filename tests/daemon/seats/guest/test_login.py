"""Names, passwords, codes and the line's secret."""

import logging
import re

import pytest

from teled.daemon.api import methods
from teled.daemon.line.io import KnownTerminal, Received, Resized
from teled.daemon.seats.guest.terminal.codings import ODD
from teled.daemon.store.database import StorageFailed
from tests.daemon.seats.guest.callers import AnsiTerminal, called, connected, visiting
from tests.daemon.steps import read, reason

SECRET = {"secret": b"open sesame"}


@pytest.fixture
def home():
    """A listener on which Ada has a password and a game, and nobody is connected."""
    home, ada = called(medium="listen")
    ada.sign_in("Ada", "xyzzy")
    ada.command("play pente\rk10\rbye")
    return home


def answering(home, *answers, **options):
    """A new caller who has typed these lines."""
    guest = connected(home, **options)
    guest.command("\r".join(("", *answers)))
    return guest


def present(home):
    return [each.name for each in home.do(methods.ListPresent()) if each.guest]


def stored(home):
    return "\n".join(home.store.database.connection.iterdump())


def code_in(text):
    return re.search(r"code(?: is|:) (\w{5})\.", " ".join(text.split()))[1]


def test_a_password_keeps_the_name_and_the_game(home):
    guest = connected(home)
    assert "Welcome back, Ada." in guest.sign_in("ADA", "xyzzy")
    assert "K10" in guest.command("moves")
    assert "xyzzy" not in guest.text + repr(home.events) + stored(home)
    assert "$argon2id$v=19$m=7168,t=5," in stored(home)


def test_after_a_wrong_password_the_password_is_asked_again(home):
    guest = answering(home, "Ada")
    assert guest.command("plugh").endswith("Password: ")
    assert "Welcome back" in guest.command("xyzzy")


@pytest.mark.parametrize("wrong", ["", "XYZZY"])
def test_three_wrong_passwords_end_the_call(home, wrong):
    guest = answering(home, "Ada", wrong, wrong, wrong, "xyzzy")
    assert guest.text.count("Password: ") == 3
    assert guest.port.is_closed
    assert reason(home) == "not_authorized"


def test_a_newcomer_whose_name_is_kept_can_choose_another(home):
    assert "Bo is a new name" in answering(home, "Ada", "new", "Bo").text


@pytest.mark.parametrize("rest", [(), ("one", "two"), ("one",)])
def test_a_name_is_neither_kept_nor_logged_until_its_login_succeeds(home, caplog, rest):
    caplog.set_level(logging.DEBUG)
    guest = answering(home, "plugh", *rest)
    assert "plugh is a new name" in guest.text
    guest.expect("took too long", seconds=61)
    assert "plugh" not in caplog.text + stored(home) + repr(home.events)


def test_a_slip_in_a_new_password_locks_nothing(home):
    guest = answering(home, "Bo", "one", "onw", "one", "one", "bye")
    assert re.findall(r"Password:|Again:|differ", guest.text) == [
        *("Password:", "Again:", "differ", "Password:", "Again:")
    ]
    assert "Welcome back" in answering(home, "Bo", "one").text


@pytest.mark.parametrize("name", ["A\u200bda", "\u0410da", "a d a", "ＡＤＡ"])
def test_names_that_look_alike_are_one_name(home, name):
    assert "Welcome back, Ada." in answering(home, name, "xyzzy").text


def test_a_password_is_the_same_however_its_accents_are_spelt(home):
    answering(home, "Guést", "pâss", "pâss", "bye")
    assert "Welcome back" in answering(home, "GUE\u0301ST", "pa\u0302ss").text


@pytest.mark.parametrize("name", ["home", "H\u043eme", "Computer", "\u3164", "x" * 21, "a#1"])
def test_a_name_that_no_guest_may_have_is_asked_again(home, name):
    guest = answering(home, name)
    assert guest.text.endswith("Name: ")
    assert "Password" not in guest.text


def test_a_name_that_is_taken_during_the_login_stays_its_owners(home):
    slow = answering(home, "Bo", "one")
    answering(home, "Bo", "two", "two")
    assert slow.command("one").endswith("Name: ")


@pytest.mark.parametrize("medium", ["listen", "modem"])
def test_a_guest_changes_the_password_and_plays_on(medium):
    home, guest = visiting(password="xyzzy", medium=medium)
    guest.command("play pente\rk10")
    assert guest.command("password").endswith("Old password: ")
    home.do(methods.SendChat("meanwhile\n"))
    home.do(methods.MakeMove("L10"))
    guest.command("guess")
    said = guest.command("xyzzy\rplugh\rplugh\rm10")
    assert all(words in said for words in ("password is set", "meanwhile", "L10"))
    assert home.game.ply == 3
    assert not re.search("xyzzy|plugh|guess", guest.text)
    guest.command("bye")
    guest = connected(home) if medium == "listen" else guest.dial(home)
    assert "Wrong password" in guest.sign_in(password="xyzzy")
    assert "Welcome back" in guest.command("plugh")


@pytest.mark.parametrize("answers", ["", "xyzzy\r"])
def test_return_alone_changes_no_password(home, answers):
    guest = answering(home, "Ada", "xyzzy", "password", answers)
    assert "Nothing was changed" in guest.text
    assert guest.text.endswith("> ")


def test_a_guest_with_no_password_can_set_one_and_keep_the_game(home):
    answering(home, "Bo", "", "play pente", "k10", "password", "pw", "pw", "bye")
    home.world.run(3600)
    assert "K10" in answering(home, "Bo", "pw").command("moves")


@pytest.mark.parametrize("kind", [None, AnsiTerminal])
def test_a_code_brings_a_guest_back_for_ten_minutes_after_a_break(home, kind):
    guest = connected(home, *filter(None, [kind]))
    guest.sign_in("Bo")
    code = code_in(guest.text.partition("Password:")[0] if kind else guest.text)
    game = home.do(methods.StartGame("pente"))
    guest.port.close()
    home.world.run(590)
    assert "Wrong password" in answering(home, "Bo", "abc23").text
    back = answering(home, "Bo", code.upper())
    assert home.game.id == game.id
    assert not home.game.suspended
    assert code not in stored(home)
    back.port.close()
    home.world.run(601)
    assert home.do(methods.GetSavedGame(game.id)).result.reason == "abandoned"
    assert "Bo is a new name" in answering(home, "Bo").text


def test_without_the_code_a_namesake_is_a_stranger(home):
    answering(home, "Bo", "", "play pente", "k10").port.close()
    guest = answering(home, "Bo", "")
    assert present(home)[0].startswith("Bo#")
    assert "K10" not in guest.command("moves")


@pytest.mark.parametrize("password", ["pw", ""])
def test_chat_that_a_lost_carrier_cuts_off_comes_on_the_next_call(password):
    home, guest = visiting(password=password)
    answer = password or code_in(guest.text)
    guest.port.drop_carrier()
    home.do(methods.SendChat("last words\n"))
    guest.expect("NO CARRIER")
    assert "last words" in guest.dial(home).sign_in(password=answer)


def test_the_secret_comes_first_and_is_not_shown():
    home, guest = called(station=SECRET)
    guest.expect("Press Return")
    guest.line("")
    guest.expect("Secret: ")
    assert [guest.command("") for _ in range(4)] == ["\r\nSecret: "] * 4
    assert "not this line's secret" in guest.command("open")
    assert "Name:" not in guest.text
    assert "Name:" in guest.command("open sesamx\be")
    assert "open" not in guest.text
    assert home.status.peer is None


def test_guesses_are_counted_across_calls():
    home, _ = called(medium="listen", station=SECRET)
    for _ in range(4):
        answering(home, "a", "b", "c")
    assert "Too many wrong guesses" in answering(home, "open sesame").text
    assert reason(home) == "not_authorized"
    assert "Name:" in answering(home, "open sesame", origin="192.0.2.2").text
    home.world.run(600)
    assert "Name:" in answering(home, "open sesame").text


def test_strangers_guesses_at_the_secret_keep_out_no_guest_who_has_given_it():
    home, _ = called(medium="listen", station=SECRET)
    answering(home, "open sesame", "Ada", "xyzzy", "xyzzy")
    home.crash()
    home.boot()
    for n in range(7):
        answering(home, "a", "b", "c", origin=f"198.51.100.{n}")
    assert "Too many wrong guesses" in answering(home, "open sesame", origin="192.0.2.2").text
    assert "Name:" in answering(home, "open sesame").text


def test_guesses_at_one_name_are_bounded_and_do_not_lock_its_owner_out(home):
    callers = [answering(home, "Ada", "no", origin=f"198.51.100.{n}") for n in range(21)]
    assert ["Too many" in each.text for each in callers] == [False] * 20 + [True]
    assert "Welcome back" in answering(home, "Ada", "xyzzy").text


def test_a_blocked_guest_is_told_so(home):
    guest = answering(home, "Ada", "xyzzy")
    home.do(methods.Block("Ada"))
    assert "does not take your calls" in guest.settle()
    assert "does not take your calls" in answering(home, "Ada", "xyzzy").text
    home.do(methods.Block("192.0.2.1"))
    assert "Name" not in answering(home).text


def test_a_name_with_no_password_stays_blocked_until_it_is_unblocked(home):
    answering(home, "Bo", "")
    assert home.do(methods.Block("Bo")) == ["Bo"]
    home.world.run(601)
    assert "does not take your calls" in answering(home, "Bo", "").text
    assert present(home) == []
    assert home.do(methods.Unblock("Bo")) == []
    home.world.run(601)
    answering(home, "Bo", "")
    assert present(home) == ["Bo"]


def test_a_second_call_takes_the_place_of_the_first(home):
    first, second = (answering(home, "Ada", "xyzzy") for _ in range(2))
    assert "called again" in first.text
    assert (first.port.is_closed, present(home)) == (True, ["Ada"])
    assert "K10" in second.command("moves")


def test_a_lost_carrier_does_not_enter_a_half_typed_password():
    home, guest = called(station={"has_dcd": False}, baud=300)
    guest.expect("Press Return")
    guest.type("\rGuest\rxyz\rxyz")
    guest.expect("Again:")
    guest.port.drop_carrier()
    guest.world.reach("idle", home)
    assert not home.do(methods.ListUsers())


def test_everything_can_be_typed_ahead():
    home, guest = called(medium="listen", station=SECRET)
    guest.command("\ropen sesame\rGuest\rxyzzy\rxyzzy\rplay pente\rk10")
    assert home.game.moves == ("K10",)


@pytest.mark.parametrize("name", ["Жора", "漢字"])
def test_utf_8_is_not_taken_for_odd_parity(name):
    home, guest = called(medium="listen", station={"secret": "Bär".encode()})
    guest.sign_in(name, secret="Bär")
    assert home.status.peer.name == name
    assert guest.received.isascii()


def test_a_secret_in_utf_8_is_read_byte_by_byte_on_a_slow_line():
    home, guest = called(baud=300, station={"secret": "Bär".encode()})
    guest.sign_in("Guest", secret="Bär")
    assert home.status.peer.name == "Guest"


def test_odd_parity_that_looks_like_utf_8_is_still_odd_parity():
    home, guest = called(medium="listen", parity=ODD)
    guest.sign_in("K9")
    assert home.status.peer.name == "K9"


def test_a_commodore_keeps_its_password_whether_or_not_it_has_shown_itself(home):
    answering(home, "BO", "PW", "PW", "BYE")
    guest = connected(home)
    guest.type(b"\r\xc2O\rPW\r")
    guest.settle()
    assert present(home) == ["BO"]


def test_a_guest_by_ssh_is_offered_its_name_and_gets_its_windows_size():
    home, _ = called(medium="listen", station=SECRET | {"guests": False})
    known = KnownTerminal(name="ada", is_sealed=True, size=(100, 30))
    guest = connected(home, AnsiTerminal, known=known, size=(100, 30))
    assert "name ada" in guest.expect("Name: ")
    guest.command("\r")
    assert (home.status.peer.name, home.status.peer.sealed) == ("ada", True)
    assert guest.shown.startswith("╭")
    assert "F6" in guest.screen.display[29]
    guest.screen.resize(24, 80)
    home.feed(guest.port.other.connection, Resized(80, 24))
    guest.settle()
    assert "F6" in guest.screen.display[23]


def test_a_doors_user_is_asked_nothing_and_takes_no_kept_name(home):
    known = KnownTerminal(
        name="Ada", is_vouched_for=True, speaks_ansi=False, charset="cp437", seconds_left=300
    )
    guest = connected(home, known=known)
    guest.expect("> ")
    assert present(home)[0].startswith("Ada#")
    assert "known without a password" in " ".join(guest.command("password").split())
    assert b"\x1b" not in guest.received
    guest.expect("time limit", seconds=241)
    guest.expect("Goodbye", seconds=61)


def test_an_idle_guest_is_warned_and_then_hung_up_on():
    home, guest = visiting(station={"idle_timeout": 300})
    guest.expect("ends in", seconds=241)
    guest.command("say here")
    assert "Goodbye" not in guest.expect("ends in", seconds=241)
    guest.expect("Goodbye", seconds=61)
    guest.world.reach("idle", home)
    assert reason(home) == "idle_timeout"


@pytest.mark.parametrize(("typed", "said"), [(996, 996), (997, 0), (5000, 0)])
def test_a_line_is_taken_whole_or_refused(typed, said):
    home, guest = visiting(medium="listen")
    assert ("too long" in guest.command("say " + "x" * typed)) == (not said)
    assert read(home).count("x") == said


@pytest.mark.parametrize("line", ["say " + "x" * 95 + "\r", "say " + "x" * 96])
def test_a_huge_paste_is_read_a_little_at_a_time_and_no_cut_line_is_obeyed(line):
    home, guest = visiting(medium="listen")
    home.feed(guest.port.other.connection, Received(line.encode() * 10_000))
    assert len(read(home)) <= 8 * 96
    assert "too much at once" in guest.settle()
    guest.command("say done")
    *pasted, last = read(home).splitlines()
    assert (set(pasted) <= {"x" * 95}, last) == (True, "done")


def test_what_is_private_ends_with_the_login_and_returns_for_a_password(home):
    guest = answering(home, "Ada")
    call = guest.port.other.connection.call
    steps = {"xyzzy": False, "password": True, "xyzzy\rnew": True, "new": False}
    assert call._reception.is_private
    for typed, is_private in steps.items():
        guest.command(typed)
        assert call._reception.is_private == is_private


def test_a_guests_clock_starts_once_the_move_is_shown_with_no_key_pressed():
    home, guest = visiting(baud=300)
    guest.command("play pente 0.5+0\rk10")
    home.do(methods.MakeMove("L10"))
    guest.world.run(45)
    assert (home.game.result.winner, home.game.result.reason) == ("home", "time")


def test_chat_that_has_not_left_is_kept_although_the_guest_types():
    home, guest = visiting(password="pw", baud=1200)
    home.do(methods.SendChat("a line of chat\n" * 100 + "last words\n"))
    guest.line("say hello")
    guest.world.run(2)
    guest.port.drop_carrier()
    assert "last words" not in guest.expect("NO CARRIER")
    guest.dial(home).sign_in(password="pw")
    assert "last words" in guest.text


def test_a_store_that_cannot_be_read_ends_only_that_call(home, monkeypatch):
    def fail(*_):
        raise StorageFailed("/some/path is damaged")

    with monkeypatch.context() as patched:
        patched.setattr(home.hall.play, "shown", lambda who: fail() if who.user.is_guest else None)
        guest = answering(home, "Ada", "xyzzy")
    assert guest.port.is_closed
    assert "Goodbye" in guest.text
    assert "/some/path" not in guest.text
    assert "K10" in answering(home, "Ada", "xyzzy").command("moves")
