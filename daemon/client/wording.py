"""States, games and events as lines for people."""

from typing import assert_never

from teled.daemon.api import schema
from teled.daemon.api.schema import AnyEvent, Game, Status
from teled.games import results
from teled.games.text import is_printable


def printable(line: str) -> str:
    """One line of text that cannot steer a terminal or pass for another line."""
    if is_printable(line):
        return line
    spaced = line.replace("\t", " ")
    return "".join(each if is_printable(each) else "\N{REPLACEMENT CHARACTER}" for each in spaced)


def describe(result: Status | Game) -> str:
    if isinstance(result, Status):
        return describe_status(result)
    return f"{describe_last_move(result)}; {describe_standing(result)}"


def describe_status(status: Status) -> str:
    line = status.state
    if status.peer is not None:
        preposition = "to" if status.state == "connected" else "with"
        line += f" {preposition} {status.peer.name or 'an unnamed peer'} at {status.baud} baud"
    return line


def describe_standing(game: Game) -> str:
    """Whose turn it is, or how the game ended."""
    if game.result is not None:
        return describe_result(game)
    if game.disputed is not None:
        return f"disputed: {game.disputed}"
    return f"{'suspended, ' if game.suspended else ''}{game.turn} to move"


def describe_result(game: Game, home: str = "home", away: str = "away") -> str:
    """How a finished game ended, with these names for the sides: "Away resigned"."""
    assert game.result is not None
    names = {"home": (home, away), "away": (away, home), None: (None, None)}
    return results.describe(game.result.reason, *names[game.result.winner])


def describe_last_move(game: Game) -> str:
    if game.last is None:
        return "no moves yet"
    removed = ", ".join(f"{gone.piece} on {gone.square}" for gone in game.last.removed)
    return f"{game.last.side} played {game.last.move}" + (removed and f", removing {removed}")


def describe_event(event: AnyEvent) -> str:
    match event:
        case schema.StatusChanged(status=status):
            why = (status.message or event.reason) if event.reason else None
            return describe_status(status) + (f": {why}" if why else "")
        case schema.Ring():
            caller = " ".join(part for part in (event.number, event.name) if part)
            return f"ring {event.count}" + (caller and f" from {caller}")
        case schema.ChatText():
            return f"{event.side}: {event.text}"
        case schema.ChatCleared():
            return f"{event.side} cleared the chat"
        case schema.GameStarted(game=game):
            return f"{game.game} started, {describe_standing(game)}"
        case schema.GameMoved(game=game):
            return f"move {game.ply}: {describe_last_move(game)}"
        case schema.GameEnded(game=game):
            return f"{game.game} ended: {describe_standing(game)}"
        case schema.GameSuspended(game=game):
            return f"{game.game} suspended until the next call"
        case schema.GameResumed(game=game):
            return f"{game.game} resumed, {describe_standing(game)}"
        case schema.GameReset():
            return "the board was cleared"
        case schema.GameDelivered():
            return f"move {event.ply} delivered"
        case schema.GameDisputed(game=game):
            return f"{game.game} disputed: {event.reason}"
        case schema.GameOffered() | schema.GameDeclined() | schema.GameTakenBack():
            return str(event.__struct_config__.tag)
        case _:
            assert_never(event)
