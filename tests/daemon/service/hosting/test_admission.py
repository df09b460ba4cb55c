"""Who may call and how much, on virtual time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.service import who
from teled.daemon.service.hosting import admission
from teled.daemon.service.hosting.admission import Admission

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
    assert who.covers(who.parse(typed), origin, STATION) == covered


@pytest.mark.parametrize("typed", ["", "Away", "203.0.113", "203.0.113.7:6400", "- -", "ab" * 4])
def test_what_names_no_caller_is_refused(typed):
    with pytest.raises(ValueError, match="is not an address"):
        who.parse(typed)


@given(st.text("0123456789abcdefP.:/ +-%[]", max_size=26))
def test_an_entry_reads_back_as_itself(text):
    try:
        entry = who.parse(text)
    except ValueError:
        return
    assert who.parse(entry) == entry


def call(rules, origin, station, now, games=0):
    """The refusals that a call and its games meet."""
    asked = [None, station, *[station] * games]
    return [why for each in asked if (why := rules.refusal(origin, each, [], now))]


def test_a_station_is_blocked_once_it_is_known():
    rules = Admission(500, lambda station: 0)
    assert rules.refusal(ADDRESS, None, [STATION], 0) is None
    assert rules.refusal(ADDRESS, STATION, [STATION], 0) == admission.BLOCKED
    assert rules.refusal(ADDRESS, None, [ADDRESS], 0) == admission.BLOCKED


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
def test_calls_from_one_place_are_limited_for_ten_minutes(first, second, limited):
    rules = Admission(500, lambda station: 0)
    for now in range(30):
        assert call(rules, first, STATION, now) == []
    assert call(rules, second, OTHER, 599) == [admission.TOO_MANY_CALLS] * limited
    assert call(rules, second, OTHER, 600) == []


def test_new_games_are_limited_by_station_and_by_address_for_a_day():
    rules = Admission(3, lambda station: 0)
    assert call(rules, ADDRESS, STATION, 0, games=4) == [admission.TOO_MANY_GAMES]
    assert call(rules, ADDRESS, STATION, 1) == []
    assert call(rules, ADDRESS, OTHER, 2, games=1) == [admission.TOO_MANY_GAMES]
    assert call(rules, None, STATION, 3, games=1) == [admission.TOO_MANY_GAMES]
    assert call(rules, None, OTHER, 4, games=3) == []
    assert call(rules, ADDRESS, STATION, 86_400, games=3) == []


@pytest.mark.parametrize(("limit", "refusals"), [(500, [admission.TOO_MANY_SAVED]), (0, [])])
def test_one_station_cannot_fill_the_archive(limit, refusals):
    rules = Admission(limit, {STATION: 10_000, OTHER: 9_999}.get)
    assert call(rules, ADDRESS, STATION, 0, games=1) == refusals
    assert call(rules, ADDRESS, OTHER, 0, games=1) == []


def test_only_the_latest_callers_are_remembered():
    rules = Admission(1, lambda station: 0)
    call(rules, None, STATION, 0, games=1)
    for number in range(admission.MAX_CALLERS):
        assert call(rules, None, f"{number:024x}", 0, games=1) == []
    assert call(rules, None, STATION, 0, games=1) == []


@pytest.mark.parametrize("public", [True, False])
def test_a_private_line_counts_only_games_that_home_never_played(public):
    rules = Admission(3, lambda station: 0, public=public)
    assert rules.refusal("203.0.113.7", STATION, [], 0) is None
    refusals = []
    for played in [True] * 4 + [False] * 4:
        refusals.append(rules.refusal("203.0.113.7", STATION, [], 0))
        if played:
            rules.home_moved()
            rules.home_moved()
    assert refusals.count(None) == (3 if public else 7)


@pytest.mark.parametrize(("admitted", "refused"), [(True, False), (False, True)])
def test_a_private_line_counts_only_calls_that_it_did_not_admit(admitted, refused):
    rules = Admission(3, lambda station: 0, public=False)
    for _ in range(40):
        rules.refusal("203.0.113.7", None, [], 0)
        if admitted:
            rules.refusal("203.0.113.7", STATION, [], 0)
    assert bool(rules.refusal("203.0.113.7", None, [], 0)) == refused
