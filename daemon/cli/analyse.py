"""`teled analyse`: print the computer's assessment of each move of a game."""

import sys
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import click

from teled.daemon.cli.connecting import (
    failing,
    json_option,
    show,
    show_json,
    show_table,
    socket_option,
)
from teled.daemon.cli.review import find_games, open_to_help
from teled.daemon.cli.stations import state_dir_option
from teled.daemon.screen import views
from teled.games.assessment import MARK_WORDS, Assessment, move_number


@click.command()
@click.argument("source", metavar="[ID | FILE]", required=False)
@socket_option
@state_dir_option
@json_option
def analyse(source: str | None, socket: str | None, state_dir: Path | None, as_json: bool) -> None:
    """Score each move of a game, and show the better moves and the forced wins.

    It takes the games that `teled review` does: by default, the newest. A score is that of the
    position after the move, from -1 to 1 for the first player.

    \b
    Examples:
      teled analyse
      teled analyse games.pgn --json
    """
    from teled.games.analysis import assessments

    games = open_to_help(find_games(source, socket, state_dir))
    for number, game in enumerate(games, 1):
        label = f"Analysing game {number} of {len(games)}"
        with (
            failing(),
            click.progressbar(
                assessments(game), len(game.moves) + 1, label, file=sys.stderr
            ) as bar,
        ):
            positions = list(bar)[::-1]
        if as_json:
            about = {"game": game.game, "options": game.options, "players": game.names}
            show_json(about | {"plies": [asdict(assessment) for assessment in positions[:-1]]})
        else:
            _show_plies(game, positions)


def _show_plies(game: views.ShownGame, positions: list[Assessment]) -> None:
    rows = []
    for ply, (assessment, after) in enumerate(pairwise(positions)):
        notes = [MARK_WORDS[assessment.mark]] if assessment.mark else []
        if forced := assessment.forced:
            notes.append(f"{game.names[forced.winner]} wins by force: {', '.join(forced.line)}")
        score = "" if after.score is None else f"{after.score:+.2f}"
        better = "" if assessment.best == assessment.move else str(assessment.best)
        rows.append((move_number(ply), str(assessment.move), score, better, "; ".join(notes)))
    title = "{}: {} against {}.".format(views.title(game.game, game.options), *game.names)
    show(f"{title} {game.result or 'Unfinished.'}")
    show_table(("", "MOVE", "SCORE", "BETTER", ""), rows)
    show("")
