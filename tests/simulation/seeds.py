"""Runs one seed. A third of the seeds have guests as well as stations.

SPAKE2 in Python and the password hash would take most of the time, so all but one seed in fifty
use quick stand-ins for them. The rest of the seal, with its ciphers, is always the real one.
"""

from tests.simulation.quick import quick_arithmetic
from tests.simulation.scenario import Scenario

REAL_EVERY = 50  # seeds


def _scenario(seed):
    return Scenario(seed)


def simulate(seed):
    """Run one seed. Whatever it raises says which."""
    try:
        if seed % REAL_EVERY == 0:
            return _scenario(seed).run()
        with quick_arithmetic():
            return _scenario(seed).run()
    except Exception as error:
        error.add_note(f"seed {seed}: repeat it with `scripts/simulate --first {seed} 1`")
        raise
