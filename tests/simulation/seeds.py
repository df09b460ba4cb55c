"""Runs one seed, with two stations or with a guest."""

from pathlib import Path
from tempfile import TemporaryDirectory

from teled.daemon.replay import files, report
from tests.daemon.replay.taping import taping
from tests.simulation.guests import GuestScenario
from tests.simulation.scenario import Scenario

RECORDED_EVERY = 50  # seeds
GUEST_EVERY = 41  # seeds; a guest's costs several times as much
GUESTS_RECORDED_EVERY = 5  # of the guests' seeds


def _has_guest(seed):
    return seed % GUEST_EVERY == 1


def _scenario(seed):
    return (GuestScenario if _has_guest(seed) else Scenario)(seed)


def run_and_replay(seed):
    """Whatever happens in a call, its recording must replay in both modes."""
    with TemporaryDirectory() as folder:
        with taping(Path(folder)):
            tally = _scenario(seed).run()
        for path in files.find(Path(folder)):
            for verdict in (files.replay(path), files.replay(path, exact=True)):
                assert verdict.outcome == "ok", report.describe(verdict)
            tally["recordings"] += 1
    return tally


def simulate(seed):
    """Run one seed. Whatever it raises says which."""
    try:
        if seed % (GUESTS_RECORDED_EVERY if _has_guest(seed) else RECORDED_EVERY):
            return _scenario(seed).run()
        return run_and_replay(seed)
    except Exception as error:
        error.add_note(f"seed {seed}: repeat it with `scripts/simulate --first {seed} 1`")
        raise
