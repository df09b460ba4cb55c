"""Glicko-2."""

import pytest

from teled.daemon.table.ratings import PERIOD_S, Rating, after_game, after_period


def test_glickmans_example():
    games = [(Rating(1400, 30), 1), (Rating(1550, 100), 0), (Rating(1700, 300), 0)]
    after = after_period(Rating(1500, 200, 0.06), games)
    assert after[:2] == pytest.approx((1464.06, 151.52), abs=0.01)
    assert after.volatility == pytest.approx(0.05999, abs=1e-5)


def test_a_deviation_grows_with_idleness_and_never_past_a_newcomers():
    player, opponent = Rating(1500, 50, at=0), Rating(1500, 50)
    soon, late, never = (after_game(player, opponent, 1, n * PERIOD_S) for n in (0, 100, 10**6))
    assert soon.deviation < late.deviation < never.deviation
    assert never[:3] == after_game(Rating(), opponent, 1, 0)[:3]
