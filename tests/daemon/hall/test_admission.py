"""Who may call and how much, on virtual time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.api import methods
from teled.daemon.hall import admission, limits
from teled.daemon.store import origins
from tests.daemon.steps import leave, reason, refused, visit

STATION, OTHER = "ab" * 12, "cd" * 12
ADDRESS = "203.0.113.7"


@pytest.mark.parametrize(
    ("typed", "origin", "covered"),
    [
        (" 203.0.113.7\n", ADDRESS, True),
        (ADDRESS, "203.0.113.70", False),
        ("203.0.113.9/24", ADDRESS, True),
        ("0.0.0.0/0", "5550002", False),
        ("[2001:DB8:0::1]", "2001:db8::1", True),
        ("fe80::/10", "fe80::1%eth0", True),
        ("2001:db8::/32", ADDRESS, False),
        ("555-0002", "5550002", True),
        ("555-0002", "2125550002", False),
        ("+1 (212) 555-0002", "2125550002", True),
        ("2125550002", "12125550002", True),
        ("p", "P", True),
        ("P", "O", False),
        ("P", None, False),
        (STATION.upper(), None, True),
        (OTHER, ADDRESS, False),
    ],
)
def test_an_entry_covers_the_callers_that_it_names(typed, origin, covered):
    assert origins.covers(origins.parse(typed), origin, STATION) == covered


@pytest.mark.parametrize("typed", ["", "Away", "203.0.113", "203.0.113.7:6400", "- -", "ab" * 4])
def test_what_names_no_caller_is_refused(typed):
    with pytest.raises(ValueError, match="is not an address"):
        origins.parse(typed)


@given(st.text("0123456789abcdefP.:/ +-%[]", max_size=26))
def test_an_entry_reads_back_as_itself(text):
    try:
        entry = origins.parse(text)
    except ValueError:
        return
    assert origins.parse(entry) == entry


@pytest.fixture
def hub(world):
    return world.add("Hub", modems=0, listens=True, game_limit=3, max_callers=2)


def caller(world, name="Ann"):
    return world.add(name, modems=0, joins=True)


def fail(hub, origin, times):
    for _ in range(times):
        hub.hall.admission.note_failure(origin)


def is_let_in(station, hub, origin=ADDRESS):
    station.send(methods.Dial())
    station.world.join(station, hub, origin)
    return station.world.run(5, lambda: station.state == "connected")


@pytest.mark.parametrize(
    ("first", "second", "limited"),
    [
        (ADDRESS, ADDRESS, True),
        (ADDRESS, "203.0.113.8", False),
        ("2001:db8::1", "2001:db8::2", True),
        ("2001:db8::1", "2001:db8:1::1", False),
        ("P", "P", False),
        (None, None, False),
    ],
)
def test_failed_calls_from_one_place_are_limited_for_ten_minutes(
    world, hub, first, second, limited
):
    fail(hub, first, admission.MAX_FAILED_CALLS - 1)
    assert hub.hall.admission.refusal(second) is None
    fail(hub, first, 1)
    for seconds, is_refused in [(599, limited), (2, False)]:
        world.run(seconds)
        refusal = hub.step(lambda: hub.hall.admission.refusal(second))
        assert refusal == (admission.TOO_MANY_CALLS if is_refused else None)


def test_only_calls_that_fail_are_counted_and_they_keep_out_nobody_known(world, hub, monkeypatch):
    monkeypatch.setattr(admission, "MAX_FAILED_CALLS", 2)
    hub.crash()
    hub.boot()
    ann, bob = caller(world), caller(world, "Bob")
    for _ in range(3):
        visit(ann, hub, ADDRESS)
        leave(ann)
    assert hub.hall.admission.refusal(ADDRESS) is None
    for _ in range(2):
        socket = world.join(bob, hub, ADDRESS)
        world.wait(lambda: hub.station.is_in_a_call)
        socket.other.arriving.clear()
        socket.close()
        world.run(1)
    assert (is_let_in(bob, hub), is_let_in(ann, hub)) == (False, True)
    assert (None, ADDRESS) in [(call.peer, call.origin) for call in hub.do(methods.ListCalls())]


def test_a_full_hall_says_so_and_displaces_nobody(world, hub):
    ann, bob, cy = (caller(world, name) for name in ("Ann", "Bob", "Cy"))
    assert [is_let_in(each, hub) for each in (ann, bob, cy)] == [True, True, False]
    assert (reason(cy), ann.state, bob.state) == ("busy", "connected", "connected")
    world.run(10)
    assert [call.reason for call in hub.do(methods.ListCalls())] == ["busy"]
    leave(ann)
    assert is_let_in(cy, hub)


def test_new_games_are_limited_for_each_caller_for_a_day(world, hub):
    ann, bob = caller(world), caller(world, "Bob")
    visit(ann, hub)
    visit(bob, hub)
    for _ in range(3):
        ann.do(methods.StartGame("pente"))
        ann.do(methods.Resign())
    with refused("wrong_state", "too many games"):
        ann.do(methods.StartGame("pente"))
    assert bob.do(methods.StartGame("pente")), "who calls from the same address"
    leave(ann)
    leave(bob)
    world.run(86_400)
    visit(ann, hub)
    assert ann.do(methods.StartGame("pente"))


def test_only_the_latest_callers_are_remembered():
    limit = limits.RateLimit(1)
    for key in range(limits.MAX_KEYS + 1):
        limit.count(key, 0)
    assert (limit.is_reached(0, 0), limit.is_reached(1, 0)) == (False, True)


def sign_in(hub, name, password):
    """Whether a guest who comes through one relay is let in."""
    accounts, outcomes = hub.hall.accounts, []
    check = accounts.check_password if accounts.guest_named(name) else accounts.register
    hub.step(lambda: check(name, password, ADDRESS).then(outcomes.append))
    hub.world.wait(lambda: outcomes)
    return not isinstance(outcomes[0], Exception)


def test_wrong_passwords_for_one_name_cost_another_nothing_and_right_ones_are_not_counted(hub):
    assert all(sign_in(hub, name, "right") for name in ("Ann", "Bob"))
    assert not any(sign_in(hub, "Ann", "wrong") for _ in range(10))
    with refused("too_large", "too many wrong guesses"):
        sign_in(hub, "Ann", "right")
    assert all(sign_in(hub, "Bob", "right") for _ in range(250))
