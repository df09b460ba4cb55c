"""Runs one seed. A third of the seeds have guests as well as stations.

SPAKE2 in Python and the password hash would take much of the time, so all but one seed in fifty
use quick stand-ins for them. The rest of the seal, with its ciphers, is always the real one.
Another seed in fifty records its calls, and replays them.
"""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.daemon.replay.taping import replayed, taping
from tests.simulation.guests import GuestScenario
from tests.simulation.quick import quick_arithmetic
from tests.simulation.scenario import Scenario

GUESTS_EVERY, COSTLY_EVERY = 3, 50  # seeds
RECORDED, REAL = 10, 35  # which of each fifty


def _run(seed):
    with nullcontext() if seed % COSTLY_EVERY == REAL else quick_arithmetic():
        return (GuestScenario if seed % GUESTS_EVERY == 1 else Scenario)(seed).run()


def run_and_replay(seed):
    """Whatever happens in a call, its recording must replay in both modes."""
    with TemporaryDirectory() as folder:
        with taping(Path(folder)):
            tally = _run(seed)
        tally["recordings"] = len(replayed(Path(folder)))
    return tally


def simulate(seed):
    """Run one seed. Whatever it raises says which."""
    try:
        return (run_and_replay if seed % COSTLY_EVERY == RECORDED else _run)(seed)
    except Exception as error:
        error.add_note(f"seed {seed}: repeat it with `scripts/simulate --first {seed} 1`")
        raise
