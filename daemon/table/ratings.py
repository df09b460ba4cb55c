"""Glicko-2, by the steps of Mark Glickman's "Example of the Glicko-2 system"."""

import math
from collections.abc import Sequence
from typing import NamedTuple

SCALE = 400 / math.log(10)  # rating points in one unit of the system's own scale
TAU = 0.5  # how quickly a volatility may change
PERIOD_S = 5 * 86_400  # a deviation grows by one volatility for each of these with no game
TOLERANCE = 1e-6


class Rating(NamedTuple):
    """The defaults are a new player's."""

    rating: float = 1500.0
    deviation: float = 350.0
    volatility: float = 0.06
    at: float | None = None  # the time of the last rated game


def after_game(player: Rating, opponent: Rating, score: float, now: float) -> Rating:
    """Each game is rated as it ends, as a period of its own. `score` is 1, 0.5 or 0."""
    idle_periods = 0.0 if player.at is None else max(now - player.at, 0.0) / PERIOD_S
    grown = math.hypot(player.deviation, SCALE * player.volatility * math.sqrt(idle_periods))
    player = player._replace(deviation=min(grown, Rating().deviation))
    return after_period(player, [(opponent, score)])._replace(at=now)


def after_period(player: Rating, games: Sequence[tuple[Rating, float]]) -> Rating:
    """The player's rating after these games, each an opponent and the player's score."""
    phi = player.deviation / SCALE
    information = surprise = 0.0
    for opponent, score in games:
        weight = 1 / math.sqrt(1 + 3 * (opponent.deviation / SCALE / math.pi) ** 2)
        expected = 1 / (1 + math.exp(-weight * (player.rating - opponent.rating) / SCALE))
        information += weight**2 * expected * (1 - expected)
        surprise += weight * (score - expected)
    volatility = _volatility(player.volatility, phi, 1 / information, surprise / information)
    phi = 1 / math.sqrt(1 / (phi**2 + volatility**2) + information)
    return Rating(player.rating + SCALE * phi**2 * surprise, SCALE * phi, volatility)


def _volatility(sigma: float, phi: float, variance: float, delta: float) -> float:
    """Step 5: the root of f, found by the Illinois algorithm."""
    start, spread = math.log(sigma**2), phi**2 + variance

    def f(x: float) -> float:
        fit = math.exp(x) * (delta**2 - spread - math.exp(x)) / (2 * (spread + math.exp(x)) ** 2)
        return fit - (x - start) / TAU**2

    a, b = start, math.log(delta**2 - spread) if delta**2 > spread else start - TAU
    while delta**2 <= spread and f(b) < 0:
        b -= TAU
    f_a, f_b = f(a), f(b)
    while abs(b - a) > TOLERANCE:
        c = a + (a - b) * f_a / (f_b - f_a)
        a, f_a = (b, f_b) if f(c) * f_b <= 0 else (a, f_a / 2)
        b, f_b = c, f(c)
    return math.exp(a / 2)
