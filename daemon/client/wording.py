"""States, games and events as lines for people."""

from datetime import datetime

from teled.daemon.api import schema
from teled.daemon.api.schema import AnyEvent, Game, Status
from teled.daemon.screen.wording import WISHES, time_left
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
    parts = describe_last_move, describe_standing, describe_offer, describe_clock
    return "; ".join(filter(None, (part(result) for part in parts)))


def describe_status(status: Status) -> str:
    line = status.state
    if status.peer is not None:
        preposition = "to" if status.state == "connected" else "with"
        line += f" {preposition} {status.peer.name or 'an unnamed peer'}"
        line += f"{' (a guest)' if status.peer.guest else ''} at {status.baud} baud"
    return line


def describe_standing(game: Game) -> str:
    """Whose turn it is, or how the game ended."""
    if game.result is not None:
        return describe_result(game.result)
    if game.unreadable is not None:
        return f"kept, but cannot be read for now: {game.unreadable}"
    if game.disputed is not None:
        return f"disputed: {game.disputed}"
    return f"{'suspended, ' if game.suspended else ''}{game.turn} to move"


def describe_result(result: schema.Result) -> str:
    """Scripts search for these words, so they keep one form: "away won by resignation"."""
    reason = result.reason.replace("_", " ")
    if result.winner is not None:
        return f"{result.winner} won by {reason}"
    return reason if reason == "abandoned" else f"drawn by {reason}"


def describe_rules(game: Game) -> str:
    """The options that are switched on and the clock, or nothing in a plain game."""
    chosen = [
        name if value is True else f"{name} {value}"
        for name, value in sorted(game.options.items())
        if value is not False
    ]
    return ", ".join([*chosen, f"clock {game.time_control}"] if game.time_control else chosen)


def describe_offer(game: Game) -> str:
    if game.offer is None:
        return ""
    return f"{game.offer.side} {WISHES[game.offer.kind]}"


def describe_clock(game: Game) -> str:
    if game.clock is None:
        return ""
    return f"home has {time_left(game.clock.home)}, away {time_left(game.clock.away)}"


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
        case schema.GameReset():
            return "the board was cleared"
        case schema.GameDelivered():
            return f"move {event.ply} delivered"
        case schema.GameDisputed(game=game):
            return f"{game.game} disputed: {event.reason}"
        case _:
            return _describe_change(event, event.game)


def _describe_change(event: schema.Event, game: Game) -> str:
    standing = describe_standing(game)
    match event:
        case schema.GameStarted():
            rules = describe_rules(game)
            return f"{game.game} started{rules and f' ({rules})'}, {standing}"
        case schema.GameMoved():
            clock = describe_clock(game)
            return f"move {game.ply}: {describe_last_move(game)}{clock and f'; {clock}'}"
        case schema.GameOffered():
            return describe_offer(game)
        case schema.GameDeclined() if game.offers:
            return f"{game.offers[-1].side}'s offer was declined"
        case schema.GameTakenBack():
            return f"taken back to move {game.ply}, {standing}"
        case schema.GameEnded():
            return f"{game.game} ended: {standing}"
        case schema.GameSuspended():
            return f"{game.game} suspended until the next call"
        case schema.GameResumed():
            return f"{game.game} resumed, {standing}"
        case _:
            return f"{event.__struct_config__.tag}: {standing}"


def start_time(game: Game) -> datetime | None:
    """When a game began, if its journal gives a date."""
    try:
        return datetime.fromisoformat(game.started or "")
    except ValueError:
        return None
