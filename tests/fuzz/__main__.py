"""Coverage-guided fuzzing of one parser: `scripts/fuzz TARGET [SECONDS]`."""

import logging
import sys
import tempfile
from pathlib import Path

import atheris
import click

with atheris.instrument_imports(include=["teled"]):
    from tests.fuzz.targets import TARGETS


@click.command()
@click.argument("target", type=click.Choice(list(TARGETS)))
@click.argument("seconds", type=click.IntRange(1), default=600)
def main(target, seconds):
    """Fuzz a parser for SECONDS. The corpus and any finding are left in the temporary folder.

    Example: scripts/fuzz frame 600
    """
    logging.disable()
    function, seeds = TARGETS[target]
    corpus = Path(tempfile.mkdtemp(prefix=f"teled-fuzz-{target}-"))
    with atheris.instrument_imports(include=["teled"]):  # the games are imported on first use
        for number, seed in enumerate(seeds()):
            (corpus / f"seed-{number}").write_bytes(seed)
            function(seed)
    flags = [f"-max_total_time={seconds}", f"-artifact_prefix={corpus}/", "-timeout=30"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], function)
    atheris.Fuzz()


if __name__ == "__main__":
    main(prog_name="scripts/fuzz")
