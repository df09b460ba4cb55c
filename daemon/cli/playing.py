"""The commands that play the game on the board."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import msgspec

from teled.daemon.api import methods
from teled.daemon.api.methods import Method
from teled.daemon.api.schema import Game, OfferKind, Options
from teled.daemon.cli.connecting import (
    MethodMaker,
    connected,
    failing,
    json_option,
    sends,
    show,
    show_json,
    socket_option,
)
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.cli.levels import LEVEL_HELP, level_type
from teled.daemon.cli.records import find_game
from teled.daemon.cli.stations import state_dir_option
from teled.daemon.client import ApiError, BlockingClient
from teled.daemon.client.discovery import NoDaemon
from teled.daemon.client.wording import describe, describe_rules

_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

id_option = click.option("--id", metavar="ID", help="In this game, whichever is on the board.")
game_options = click.option(
    "--option",
    "options",
    metavar="NAME[=VALUE]",
    multiple=True,
    help="An option of the game's; a name alone switches it on. May be repeated.",
)


def terms_options(make: MethodMaker) -> MethodMaker:
    """The parameters that say what is to be played, for `requested_game`."""
    for option in (
        click.option("--rated", is_flag=True, help="Let the result count in the ratings."),
        click.option(
            "--clock",
            metavar="MIN+SEC",
            help="Minutes for each side and seconds added a move, or days a move: 5+3, or 3d.",
        ),
        game_options,
        click.option("--position", metavar="PIECES", help="Start from this, in its notation."),
        click.option(
            "--first",
            type=click.Choice(["home", "away"], case_sensitive=False),
            default="home",
            show_default=True,
            help="Who moves first.",
        ),
        click.argument("game", required=False),
    ):
        option(make)
    return make


def requested_game(kind: type[methods.StartGame], **terms: Any) -> Method:
    from teled.games.catalog import DEFAULT

    terms["game"] = DEFAULT if terms["game"] is None else terms["game"]
    terms["options"] = read_options(terms["options"])
    return kind(**terms)


@sends(
    "teled start --first away",
    "teled start --clock 5+3 --option variant=keryo",
    "teled start GAME --against Ann --rated --clock 3d",
)
@click.option("--against", metavar="NAME", help="Challenge this player, and wait for the answer.")
@terms_options
def start(**terms: object) -> Method:
    """Start GAME with the opponent. `teled status` lists the games; the first is the default."""
    return requested_game(methods.StartGame, **terms)


def read_options(options: tuple[str, ...]) -> Options | None:
    values: Options = {}
    for option in options:
        name, equals, text = (part.strip() for part in option.partition("="))
        if not name:
            raise BadInput(f"--option takes NAME or NAME=VALUE, not {option!r}")
        if re.fullmatch("-?[0-9]{1,18}", text):
            values[name] = int(text)
        else:
            values[name] = _SWITCHES.get(text.lower(), text) if equals else True
    return values or None


@sends("teled move K10", "teled move 'b1c3 c3@W' --id 3f2a")
@click.argument("words", metavar="MOVE", nargs=-1, required=True)
@id_option
@click.option("--ply", type=click.IntRange(0), help="Refuse unless so many moves have been made.")
@click.option("--preview", is_flag=True, help="Say what the move would do, and play nothing.")
def move(words: tuple[str, ...], id: str | None, ply: int | None, preview: bool) -> Method:
    """Make home's move. Once this succeeds, the move is saved.

    With no call up it goes with the next, unless the game has a clock of minutes.
    """
    text = " ".join(words)
    if preview and id is not None:
        raise BadInput("--preview is for the game on the board: `teled open ID` puts one there")
    return methods.PreviewMove(text) if preview else methods.MakeMove(text, id, ply)


@sends("teled open 3f2a")
@click.argument("id")
def open_command(id: str) -> Method:
    """Put one of your games on the board. The start of its ID is enough."""
    return methods.OpenGame(id.strip().lower())


@click.command()
@click.option("--played", is_flag=True, help="List the moves made so far instead.")
@socket_option
@json_option
def moves(played: bool, socket: str | None, as_json: bool) -> None:
    """List the legal moves, one a line.

    \b
    Example:
      teled move "$(teled moves | shuf -n 1)"
    """
    with connected(socket) as client:
        if not played:
            listed = client.legal_moves()
        elif game := client.game():
            listed = list(game.moves)
        else:
            raise ApiError("no_game", "there is no game on the board")
    if as_json:
        show_json(listed)
    else:
        show(*listed)


@sends("teled wait --timeout 60 && teled board")
@click.option("--timeout", type=click.FloatRange(0), metavar="SECONDS", help="Fail after this.")
@click.option("--after", metavar="ID", help="Ignore this finished game, and wait for the next.")
def wait(timeout: float | None, after: str | None) -> Method:
    """Wait until home can move or the game is over.

    It also waits for a game to start, and for the call that resumes a suspended one.
    """
    if timeout is not None and math.isnan(timeout):
        raise BadInput("--timeout takes a number of seconds")
    return methods.WaitForTurn(timeout, after)


@click.command()
@click.argument("id", required=False)
@click.option("--ply", type=click.IntRange(0), metavar="N", help="As it stood after N moves.")
@socket_option
@state_dir_option
@json_option
def board(
    id: str | None, ply: int | None, socket: str | None, state_dir: Path | None, as_json: bool
) -> None:
    """Draw the game on the board, or the saved game ID. With --json, print the game.

    The first few characters of an ID are enough; `teled games` lists them. With no daemon running,
    the newest saved game is drawn.

    \b
    Examples:
      teled board
      teled board 3f2a --ply 10
    """
    if id is None and ply is None and state_dir is None:
        # Scripts take a failure of `board --json` to mean that the daemon is not there.
        falls_back = () if as_json or socket else (NoDaemon,)
        with failing(), suppress(*falls_back), BlockingClient(socket) as client:
            return _show_current(client, as_json)
    from teled.daemon.client.history import game_at
    from teled.games.boards import board_of

    game = find_game(id, socket, state_dir)
    if ply is not None and ply > game.ply:
        raise CommandFailed(f"game {game.id} has no ply {ply}: give 0 to {game.ply}")
    with failing():
        game = game_at(game, game.ply if ply is None else ply)
        if as_json:
            return show_json(msgspec.to_builtins(game))
        return _show_board(game, board_of(game)[1].diagram())


def _show_current(client: BlockingClient, as_json: bool) -> None:
    if as_json:
        return show_json(client.request("game.state"))
    game = client.game()
    while True:
        before, diagram, game = game, client.diagram(), client.game()
        if game and before and (game.id, game.moves) == (before.id, before.moves):
            return _show_board(game, diagram.text)  # no move came between the requests


def _show_board(game: Game, diagram: str) -> None:
    names = {"home": game.name, "away": game.peer.name}
    sides = [game.first, *(side for side in names if side != game.first)]
    first, second = (f"{side} ({names[side]})" if names[side] else side for side in sides)
    show(
        *diagram.splitlines(),
        "",
        *filter(None, [describe_rules(game)]),
        f"first: {first}; second: {second}",
        f"captures: home {game.captures.home}, away {game.captures.away}",
        describe(game),
    )


@sends("teled resign")
@id_option
def resign(id: str | None) -> Method:
    """Resign the game on the board."""
    return methods.Resign(id)


@sends("teled claim")
@id_option
def claim(id: str | None) -> Method:
    """Take the win from an opponent who has left a rated game."""
    return methods.Claim(id)


@click.command()
@socket_option
def reset(socket: str | None) -> None:
    """Clear both boards after the end of a game.

    \b
    Example:
      teled reset
    """
    with connected(socket) as client:
        client.reset()


@sends("teled offer draw")
@click.argument(
    "kind", metavar="draw|takeback", type=click.Choice(["draw", "takeback"], case_sensitive=False)
)
@id_option
def offer(kind: OfferKind, id: str | None) -> Method:
    """Offer a draw, or ask to take back home's last move.

    The offer stands until the opponent answers or moves. `teled watch` shows the answer.
    """
    return methods.MakeOffer(kind, id)


@sends("teled accept", "teled accept Ann")
@click.argument("name", required=False)
@id_option
def accept(name: str | None, id: str | None) -> Method:
    """Accept the opponent's offer or the latest challenge, or NAME's challenge or seek."""
    return methods.AcceptOffer(id) if name is None else methods.AcceptChallenge(name)


@sends("teled decline")
@click.argument("name", required=False)
@id_option
def decline(name: str | None, id: str | None) -> Method:
    """Refuse the opponent's offer or the latest challenge, or NAME's challenge."""
    return methods.DeclineOffer(id) if name is None else methods.DeclineChallenge(name)


@click.command()
@click.option(
    "--level",
    type=level_type,
    default=3,
    metavar="N",
    help=f"{LEVEL_HELP}  [default: 3]",
)
@socket_option
@json_option
def hint(level: float, socket: str | None, as_json: bool) -> None:
    """Print the move that the computer would make for home. Nothing is played.

    \b
    Example:
      teled move "$(teled hint)"
    """
    from teled.daemon.table.computer import choose_move

    with connected(socket) as client:
        game = client.game()
        if game is None or game.result is not None:
            raise ApiError("no_game", "no game is being played")
        if game.rated:
            raise ApiError("wrong_state", "a rated game allows no hint")
        if game.turn != "home":
            raise ApiError("not_your_turn", "it is away's turn")
        move = choose_move(game, level, seed=0)
    if as_json:
        show_json({"move": move, "id": game.id, "ply": game.ply})
    else:
        show(move)
