"""`teled replay` and `teled dump`."""

import sys
import time
from pathlib import Path

import click

from teled.daemon.cli.failure import BadInput, CommandFailed

QUIET_S = 1.0  # before a file's progress is shown
TERMINAL_EVERY_S = 0.2
LOG_EVERY_S = 5.0  # where standard error is no terminal, and each report is a new line


class _Progress:
    """Says on standard error how far a long replay has got."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._due = time.monotonic() + (QUIET_S if self._terminal else LOG_EVERY_S)
        self._shown = ""

    def show(self, share: float) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + (TERMINAL_EVERY_S if self._terminal else LOG_EVERY_S)
            self._shown = f"replaying: {share:4.0%}"
            click.echo(self._shown + ("\r" if self._terminal else "\n"), nl=False, err=True)

    def clear(self) -> None:
        if self._terminal and self._shown:
            click.echo(" " * len(self._shown) + "\r", nl=False, err=True)


@click.command(
    epilog="""\b
Examples:
  teled replay calls/
  teled replay --exact --junit replay.xml calls/
  teled replay games.pgn"""
)
@click.argument("paths", metavar="FILE_OR_DIR...", nargs=-1, required=True, type=Path)
@click.option("--exact", is_flag=True, help="Feed the line again, and compare all that it does.")
@click.option("--junit", metavar="FILE", type=Path, help="Write a JUnit XML report as well.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each file.")
def replay(paths: tuple[Path, ...], exact: bool, junit: Path | None, as_json: bool) -> None:
    """Check recorded calls, and referee PGN files.

    A folder stands for the recordings and PGN files in it, at any depth. The exit status is 1 if
    a file differs from its replay, and 2 if one cannot be read.
    """
    from teled.daemon.replay import files, report
    from teled.daemon.replay.verify.findings import printable

    found = {path: files.find(path) for path in paths}
    for path in (path for path in paths if not found[path]):
        raise BadInput(printable(f"{path} holds no recording (*.jsonl) and no PGN file (*.pgn)"))
    if junit and files.is_replayable(junit.name):
        raise BadInput(
            printable(f"--junit would write over {junit}: give it a name for the report")
        )
    verdicts = []
    for path in (file for some in found.values() for file in some):
        progress = _Progress()
        verdicts.append(verdict := files.replay(path, exact=exact, progress=progress.show))
        progress.clear()
        text = report.as_json(verdict) if as_json else report.describe(verdict)
        click.echo(text, err=verdict.outcome == "unreadable" and not as_json)
    if not as_json and [verdict.path for verdict in verdicts] != [paths[0]]:
        click.echo(report.summarise(verdicts))
    if junit:
        _write(junit, report.as_junit(verdicts))
    statuses = {"ok": 0, "differs": CommandFailed.exit_code, "unreadable": BadInput.exit_code}
    sys.exit(max(statuses[verdict.outcome] for verdict in verdicts))


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise BadInput(f"cannot write {click.format_filename(path)}: {error.strerror}") from error


@click.command(
    epilog="""\b
Examples:
  teled dump call.jsonl | less
  teled dump --json call.jsonl | jq 'select(.what == "damaged")'"""
)
@click.argument("path", metavar="FILE", type=Path)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each row.")
def dump(path: Path, as_json: bool) -> None:
    """Show a recorded call as a protocol analyser would.

    The rows give the AT dialogue, each frame and message, and what clients asked and were told.
    A summary of the line's quality follows.
    """
    from msgspec import json

    from teled.daemon.replay.dump import Analyser, describe_summary, heading
    from teled.daemon.replay.recording import reader
    from teled.daemon.replay.verify.findings import printable

    try:
        with path.open("rb") as file:
            header, lines = reader.read(file)
            analyser = Analyser(header)
            if not as_json:
                click.echo(heading(header))
            for row in (row for line in lines for row in analyser.rows(line)):
                click.echo(json.encode(row) if as_json else str(row))
    except BrokenPipeError:
        raise  # click ends quietly, as a reader such as `head` expects
    except (OSError, reader.RecordingError) as error:
        why = getattr(error, "strerror", None) or error
        raise BadInput(printable(f"{path}: {why}")) from error
    summary = analyser.summary()
    click.echo(
        json.encode({"what": "summary", **summary}) if as_json else describe_summary(summary)
    )
