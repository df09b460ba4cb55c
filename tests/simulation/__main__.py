"""Runs any number of seeds: `scripts/simulate`."""

import gc
import logging
import os
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial

import click

from tests.simulation.planted import BUGS
from tests.simulation.seeds import simulate

FAILURES_SHOWN = 3
COUNTED = {
    "games": "games",
    "between callers": "of them between callers",
    "guests' games": "with a guest",
    "move": "moves",
    "takebacks": "take-backs",
    "time": "losses on time",
    "letters": "letters",
    "resumes": "resumes",
    "recordings": "recordings replayed",
}


def attempt(plant, seed):
    logging.disable()  # full disks and broken calls are what the seeds are for
    try:
        with BUGS[plant]() if plant else nullcontext():
            return seed, simulate(seed), None
    except Exception:
        return seed, Counter(), traceback.format_exc(limit=-2)


@click.command()
@click.argument("count", type=click.IntRange(1), default=1000)
@click.option("--first", default=0, help="The first seed.")
@click.option("--jobs", default=os.cpu_count(), type=click.IntRange(1), help="Processes to use.")
@click.option("--plant", type=click.Choice(list(BUGS)), help="Run with this bug planted.")
def main(count, first, jobs, plant):
    """Simulate COUNT seeds of calls on faulty lines.

    Example: scripts/simulate 10000
    """
    total, failures = Counter(), {}
    with ProcessPoolExecutor(jobs, initializer=gc.set_threshold, initargs=(50_000,)) as pool:
        results = pool.map(partial(attempt, plant), range(first, first + count), chunksize=10)
        for done, (seed, tally, failure) in enumerate(results, 1):
            total += tally
            if failure:
                failures[seed] = failure
                click.echo(f"seed {seed} failed", err=True)
            if done % 100 == 0:
                click.echo(f"{done} of {count} seeds, {len(failures)} failed", err=True)
    for failure in list(failures.values())[:FAILURES_SHOWN]:
        click.echo(failure)
    if failures:
        click.echo(f"failing seeds: {' '.join(map(str, failures))}")
    click.echo(", ".join(f"{total[name]} {words}" for name, words in COUNTED.items()))
    click.echo(f"in {total['seconds'] / 86_400:.0f} days of virtual time")
    click.echo(f"{count - len(failures)} passed, {len(failures)} failed")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main(prog_name="scripts/simulate")
