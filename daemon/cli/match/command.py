"""`teled match`: its arguments, its progress and its report."""

import math
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

import click

from teled.daemon.api.errors import ApiError
from teled.daemon.cli.connecting import failing, json_option, show, show_json
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.cli.match.contest import Contestant, LevelContestant, MatchGame, Score, play
from teled.daemon.cli.match.programs import ProgramContestant
from teled.daemon.cli.playing import game_options, read_options
from teled.daemon.system import stop_signals
from teled.daemon.table.clock import TimeControl, parse_time_control
from teled.games import catalog, guard, pgn
from teled.games.players import parse_level
from teled.games.protocol import GameError

MOVE_SECONDS = 60


@click.command()
@click.argument("players", metavar="PLAYER PLAYER", nargs=2)
@click.option(
    "--game",
    "name",
    metavar="NAME",
    default=catalog.DEFAULT,
    show_default=True,
    help="The game to play.",
)
@game_options
@click.option(
    "--games",
    "count",
    type=click.IntRange(1),
    metavar="N",
    default=20,
    help="How many games to play.  [default: 20]",
)
@click.option("--pgn", "path", metavar="FILE", type=Path, help="Add each game to this file.")
@click.option("--seed", type=int, default=0, help="Another number gives other openings.")
@click.option(
    "--opening",
    type=click.IntRange(0),
    metavar="PLIES",
    default=4,
    help="How many moves level 1 makes before the players take over.  [default: 4]",
)
@click.option("--clock", metavar="MIN+SEC", help="Minutes for each side, and seconds added a move.")
@click.option(
    "--move-time",
    type=click.IntRange(1),
    metavar="SECONDS",
    help="A bot that takes longer over a move loses the game.  [default: 60 with no clock]",
)
@click.option(
    "--at-least",
    type=click.IntRange(0, 100),
    metavar="PERCENT",
    default=0,
    help="Fail if the first player scores less.",
)
@json_option
def match(
    players: tuple[str, str],
    name: str,
    options: tuple[str, ...],
    count: int,
    path: Path | None,
    seed: int,
    opening: int,
    clock: str | None,
    move_time: int | None,
    at_least: int,
    as_json: bool,
) -> None:
    """Play two levels or bot programs against each other.

    A PLAYER is a level from 1 to 3, or a bot that plays at $TELED_SOCKET: a Python file or any
    command. Each opening is played from both seats, and the score is the first player's. It needs
    no daemon. Ctrl-C gives the score so far.

    \b
    Examples:
      teled match 3 2 --games 10
      teled match my_bot.py 2 --clock 1+1 --pgn match.pgn
    """
    score = Score()
    with failing(), _game_errors(BadInput), ExitStack() as stack:
        rules = guard.load(name)
        chosen = rules.board(None, read_options(options)).options
        control = None if clock is None else _time_control(clock)
        move_seconds = move_time or (math.inf if control else MOVE_SECONDS)
        _append(path, "")
        for stop in stop_signals():  # so that no daemon or program is left running
            stack.callback(signal.signal, stop, signal.signal(stop, _interrupt))
        both = [_contestant(player, move_seconds, stack) for player in players]
        with suppress(KeyboardInterrupt), _game_errors(CommandFailed):
            for number in _with_progress(count, score):
                seats = both[::-1] if number % 2 else both
                game = MatchGame(rules, rules.board(None, chosen), seed + number // 2, control)
                play(game, seats, opening)
                score.add(game.winner, number % 2)
                _append(path, _as_pgn(game, seats))
    if score.games:
        _report(catalog.title(rules, chosen), both, score, as_json)
    if score.games < count:
        raise CommandFailed(f"interrupted after {score.games} of {count} games")
    if 100 * score.share < at_least:
        raise CommandFailed(f"the score is under {at_least}%")


def _interrupt(*_: object) -> None:
    raise KeyboardInterrupt


@contextmanager
def _game_errors(failure: type[click.ClickException]) -> Iterator[None]:
    try:
        yield
    except GameError as error:
        raise failure(str(error)) from None


def _time_control(text: str) -> TimeControl:
    try:
        return parse_time_control(text)
    except ApiError as error:
        raise BadInput(str(error)) from None


def _contestant(player: str, move_seconds: float, stack: ExitStack) -> Contestant:
    if player.strip().replace(".", "", 1).isdecimal():
        return LevelContestant(parse_level(player))
    return ProgramContestant(player, move_seconds, stack)


def _with_progress(count: int, score: Score) -> Iterator[int]:
    """The games' numbers. A terminal gets a bar, and a log gets a line for each tenth."""
    if sys.stderr.isatty():
        with click.progressbar(
            range(count),
            file=sys.stderr,
            show_pos=True,
            item_show_func=lambda _: str(score),
            width=24,
        ) as numbers:
            yield from numbers
        return
    for number in range(count):
        yield number
        if (number + 1) % max(1, count // 10) == 0:
            click.echo(f"game {number + 1} of {count}: {score}", err=True)


def _as_pgn(game: MatchGame, seats: list[Contestant]) -> str:
    return pgn.write(
        game.rules,
        game.moves,
        players=(seats[0].name, seats[1].name),
        started=datetime.now(UTC),
        options=game.board.options,
        winner=game.winner,
        reason=game.reason,
        clock=str(game.clock) if game.clock else None,
        times=game.times,
    )


def _append(path: Path | None, text: str) -> None:
    if path is None:
        return
    try:
        with path.open("a", encoding="utf-8", newline="") as file:
            file.write(text)
    except OSError as error:
        raise BadInput(f"cannot write {click.format_filename(path)}: {error.strerror}") from None


def _report(title: str, both: list[Contestant], score: Score, as_json: bool) -> None:
    low, high = score.interval
    times = [(fmean(each.seconds or [0]), max(each.seconds, default=0)) for each in both]
    if as_json:
        players = [
            {
                "name": each.name,
                "mean_seconds": mean,
                "most_seconds": most,
                "failures": each.failures,
            }
            for each, (mean, most) in zip(both, times, strict=True)
        ]
        result = {"score": score.share, "interval": [low, high]}
        show_json({"game": title, "players": players} | asdict(score) | result)
        return
    show(
        f"{title}, {both[0].name} against {both[1].name}: {score}",
        f"score {score.share:.0%}, margin of error +{high - score.share:.0%}"
        f" -{score.share - low:.0%} (95% confidence: {low:.0%} to {high:.0%})",
        *(
            f"{each.name}: {mean:.3f} s a move, {most:.3f} s at most"
            for each, (mean, most) in zip(both, times, strict=True)
        ),
        *(
            f"{each.name} lost {games} game{'s' * (games > 1)} because it {failure}"
            for each in both
            for failure, games in each.failures.items()
        ),
    )
