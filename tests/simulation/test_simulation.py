from collections import Counter

import pytest

from tests.simulation.planted import BUGS
from tests.simulation.seeds import run_and_replay, simulate

SEEDS = 200
BATCH = 20


@pytest.mark.parametrize("first", range(0, SEEDS, BATCH))
def test_seeds(first):
    total = sum(map(simulate, range(first, first + BATCH)), Counter())
    assert min(total["games"], total["resumes"]) >= BATCH / 2, "the seeds did too little to matter"


@pytest.mark.parametrize("seed", [940, 1180, 6000, 7250, 35500, 39650])
def test_seeds_whose_recordings_once_failed_to_replay(seed):
    assert run_and_replay(seed)["recordings"]


def test_a_seed_repeats_itself():
    assert simulate(7) == simulate(7)


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught_and_its_seed_named(bug):
    with BUGS[bug](), pytest.raises(AssertionError, match=r"scripts/simulate --first \d+ 1"):
        list(map(simulate, range(SEEDS)))
