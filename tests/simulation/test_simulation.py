from collections import Counter

import pytest

from tests.simulation.planted import BUGS
from tests.simulation.seeds import simulate

SEEDS = 80
BATCH = 20
# Each bug's seeds begin with the one that last caught it, which only saves time.
TRIED_FIRST = dict(zip(BUGS, (25, 14, 16, 19, 3), strict=True))


@pytest.mark.parametrize("first", range(0, SEEDS, BATCH))
def test_seeds(first):
    total = sum(map(simulate, range(first, first + BATCH)), Counter())
    assert min(total["games"], total["resumes"]) >= BATCH / 2, "the seeds did too little to matter"


def test_a_call_replays_that_ended_with_keys_still_unread():
    assert simulate(4060)["recordings"]


def test_a_fact_that_crosses_the_answer_to_a_new_game_is_sent_once():
    assert simulate(9203)["games"]


def test_a_seed_repeats_itself():
    assert simulate(7) == simulate(7)


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught_and_its_seed_named(bug):
    with BUGS[bug](), pytest.raises(AssertionError, match=r"scripts/simulate --first \d+ 1"):
        list(map(simulate, (TRIED_FIRST[bug], *range(SEEDS))))
