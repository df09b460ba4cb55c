"""States, games and events as lines for people.

`listings` is imported where it is needed, since it would slow the start of every command.
"""

from contextlib import suppress
from datetime import datetime
from typing import Any

from teled.daemon.api import methods, schema
from teled.daemon.api.schema import AnyEvent, Game, Side, Status
from teled.daemon.screen.wording import WISHES
from teled.games.text import is_printable


def printable(line: str) -> str:
    """One line of text that cannot steer a terminal or pass for another line."""
    if is_printable(line):
        return line
    spaced = line.replace("\t", " ")
    return "".join(each if is_printable(each) else "\N{REPLACEMENT CHARACTER}" for each in spaced)


def describe_reply(method: methods.Method, result: Any) -> list[str]:
    if isinstance(result, Status | Game):
        return ["preview only: " * isinstance(method, methods.PreviewMove) + describe(result)]
    from teled.daemon.screen import listings

    match method:
        case methods.ListPresent():
            return list(map(_describe_person, result))
        case methods.ListChallenges():
            return list(map(describe_challenge, result)) or ["No challenge is open."]
        case methods.ListMail():
            return list(map(listings.letter, result)) or ["You have no letters."]
        case methods.SetWelcome():
            return list(filter(None, result.split("\n")))
        case methods.AskForGame() | methods.Rematch():
            return ["Asked. `teled wait` returns at your first turn."]
        case methods.Kick(name):
            return [f"Hung up on {name}."]
        case methods.SetPassword(name):
            return [f"{name} has a new password."]
    return listings.reply(method, result, "")


def _describe_person(person: schema.Person) -> str:
    about = " (a guest)" * person.guest + (f" from {person.origin}" if person.origin else "")
    return person.name + about + (f": {person.playing}, {person.game}" if person.game else "")


def describe_challenge(challenge: schema.Challenge) -> str:
    from teled.daemon.screen import listings

    wish = f"challenges {challenge.against} to" if challenge.against else "seeks"
    order = "first" if challenge.first == challenge.sender else "second"
    return f"{challenge.sender} {wish} {listings.terms(challenge)}, moving {order}"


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
        return describe_result(game, game.result)
    if game.unreadable is not None:
        return f"kept, but cannot be read for now: {game.unreadable}"
    if game.disputed is not None:
        return f"disputed: {game.disputed}"
    turn = f"{_player(game, game.turn)} to move"
    if game.suspended and game.undelivered:
        return f"suspended, {turn}; the next call delivers what home did"
    return f"suspended, {turn}" if game.suspended else turn


def _player(game: Game, side: Side | None) -> str:
    """The side, or in a game that others play, their name."""
    return str(side) if game.seated else game.name if side == "home" else game.peer.name


def describe_result(game: Game, result: schema.Result) -> str:
    """Scripts search for these words, so they keep one form: "away won by resignation"."""
    reason = result.reason.replace("_", " ")
    if reason == "abandoned":
        words = f"abandoned by {_player(game, result.by)}" if result.by else reason
        return f"{words}: {_player(game, result.winner)} won" if result.winner else words
    return (
        f"{_player(game, result.winner)} won by {reason}" if result.winner else f"drawn by {reason}"
    )


def describe_rules(game: Game) -> str:
    """The options that are switched on and the clock, or nothing in a plain game."""
    chosen = [
        name if value is True else f"{name} {value}"
        for name, value in sorted(game.options.items())
        if value is not False
    ]
    clock = game.time_control and f"clock {game.time_control}"
    level = f"level {game.level:g}" if game.level else ""
    return ", ".join(filter(None, [*chosen, clock, "rated" * game.rated, level]))


def describe_offer(game: Game) -> str:
    if game.offer is None:
        return ""
    return f"{_player(game, game.offer.side)} {WISHES[game.offer.kind]}"


def describe_clock(game: Game) -> str:
    if game.clock is None:
        return ""
    from teled.daemon.screen.listings import time_left

    home, away = _player(game, "home"), _player(game, "away")
    return f"{home} has {time_left(game.clock.home)}, {away} {time_left(game.clock.away)}"


def describe_last_move(game: Game) -> str:
    if game.last is None:
        return "no moves yet"
    removed = ", ".join(f"{gone.piece} on {gone.square}" for gone in game.last.removed)
    mover = _player(game, game.last.side)
    return f"{mover} played {game.last.move}" + (removed and f", removing {removed}")


def describe_event(event: AnyEvent) -> str:
    match event:
        case schema.StatusChanged(status=status):
            why = (status.message or event.reason) if event.reason else None
            line = f"line {status.line}: " * (status.line > 1)
            return line + describe_status(status) + (f": {why}" if why else "")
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
        case schema.Told():
            from teled.daemon.screen import listings

            return listings.told(event)
        case schema.Challenged(challenge):
            return f"challenge: {describe_challenge(challenge)}"
        case schema.ChallengeEnded(challenge, reason):
            return f"challenge {reason}: {describe_challenge(challenge)}"
        case schema.Hinted():
            return f"hint: {event.move}"
        case schema.TurnCame(game):
            return f"your move in {game.game} {game.id}, against {game.peer.name}"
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
            return f"{_player(game, game.offers[-1].side)}'s offer was declined"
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
    """When a game began, if that is known."""
    try:
        return datetime.fromisoformat(game.started or "")
    except ValueError:
        return None


def local_time(date: str | None) -> str:
    """An ISO 8601 date in this time zone, to the minute, or else a dash."""
    with suppress(ValueError, OverflowError, OSError):
        return f"{datetime.fromisoformat(date or '').astimezone():%Y-%m-%d %H:%M}"
    return "-"
