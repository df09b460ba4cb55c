"""What a player may do to a game: a command gives a fact to record, or an ApiError."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import Peer, Side
from teled.daemon.core.game import facts
from teled.daemon.core.game.facts import Fact, Opening
from teled.daemon.core.game.state import GameState
from teled.games import guard, protocol

Action: TypeAlias = methods.MakeMove | methods.Resign

_ERROR_NAMES = {
    protocol.UnknownGame: "unknown_game",
    protocol.BadNotation: "bad_notation",
    protocol.BadPosition: "bad_position",
    protocol.BadOption: "bad_option",
    guard.BrokenGame: "internal_error",
}


@contextmanager
def as_api_errors() -> Iterator[None]:
    """Turn a game's refusal into the ApiError of the same meaning."""
    try:
        yield
    except protocol.GameError as error:
        names = (name for kind, name in _ERROR_NAMES.items() if isinstance(error, kind))
        raise ApiError(next(names, "illegal_move"), str(error)) from error


def requested_opening(
    command: methods.StartGame, game_id: str, rules: tuple[str, int], peer: Peer, name: str
) -> Opening:
    """The game that a command asks for. `rules` are its name and version, and `name` is home's."""
    return Opening(
        id=game_id,
        game=rules[0],
        rules=rules[1],
        options=command.options or {},
        position=command.position or "",
        first=command.first,
        peer=peer,
        name=name,
        started="",
    )


def require_unfinished(state: GameState) -> None:
    if state.result:
        raise ApiError("no_game", "the game is over")


def move_fact(state: GameState, text: str) -> facts.Moved:
    """A move as the rules write it. Whether it is legal is for `step` to find."""
    with as_api_errors():
        return facts.Moved(state.rules.format(state.rules.parse(text)))


def fact_for(state: GameState, side: Side, action: Action) -> Fact:
    """What it means for a side to do this now."""
    ply = action.ply if isinstance(action, methods.MakeMove) else None
    if action.id not in (None, state.id) or ply not in (None, state.ply):
        raise ApiError("stale_ply", f"the board has moved on: game {state.id}, ply {state.ply}")
    require_unfinished(state)
    if state.dispute:
        raise ApiError("wrong_state", f"the game is disputed ({state.dispute}): abandon it")
    if state.resigning:
        raise ApiError("wrong_state", "home has resigned, and awaits the opponent's answer")
    match action:
        case methods.MakeMove(move):
            if state.turn != side:
                raise ApiError("not_your_turn", "it is the opponent's turn")
            return move_fact(state, move)
        case methods.Resign():
            return facts.Resigned(side)
