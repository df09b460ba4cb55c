"""Puts a station's inputs, effects and outputs into the terms of a recording's lines."""

from collections.abc import Iterator
from itertools import compress
from typing import Any, TypeAlias

from msgspec import UNSET, Struct, convert, structs, to_builtins

from teled.daemon.api import methods, schema
from teled.daemon.core.effects import Effect, LoadChat, LoadLatest
from teled.daemon.line import io
from teled.daemon.replay.recording.format import Saved, SavedChat, spell, unspell
from teled.daemon.table import facts

Note: TypeAlias = tuple[str, Any]  # a line's kind, and what it holds


def note_input(item: io.Input) -> Note:
    match item:
        case io.Tick():
            return "tick", None
        case io.Received(data):
            return "in", spell(data)
        case io.Request(ticket, command):
            return "command", {"ticket": ticket, **to_builtins(command)}
        case io.Signals(dcd):
            return "dcd", dcd
        case io.PortOpened(origin):
            return "port", {"caller": origin} if origin else "opened"
        case io.PortLost(message, listening):
            return "port", {"listening" if listening else "lost": message}
        case io.Evict(why):
            return "evict", why
        case io.Stop():
            return "stop", None


def read_input(kind: str, value: Any) -> io.Input:
    """The reverse of `note_input`. Raises msgspec's ValidationError."""
    match kind, value:
        case "tick", _:
            return io.Tick()
        case "in", _:
            return io.Received(unspell(value))
        case "command", {"ticket": ticket, **command}:
            return io.Request(ticket, convert(command, methods.Command))
        case "evict", _:
            return io.Evict(convert(value, str))
        case "dcd", _:
            return io.Signals(convert(value, bool))
        case "port", {"lost": message}:
            return io.PortLost(convert(message, str))
        case "port", {"listening": message}:
            return io.PortLost(convert(message, str), listening=True)
        case "port", {"caller": origin}:
            return io.PortOpened(convert(origin, str))
        case "port", _:
            return io.PortOpened()
        case _:
            return io.Stop()


def note_answer(effect: Effect[Any], answer: Any) -> Iterator[Note]:
    yield "asked", {"question": effect, "answer": answer}
    if isinstance(effect, LoadLatest) and not isinstance(answer, str):
        yield from (("saved", _saved(journal)) for journal in answer if journal)
    elif isinstance(effect, LoadChat) and answer:
        yield "saved_chat", SavedChat(answer.unsent, answer.read_stream.hex(), answer.read_count)


def _saved(journal: facts.Journal) -> Saved:
    opening, entries = journal.opening, journal.entries
    saved = Saved(
        id=opening.id,
        game=opening.game,
        rules=opening.rules,
        options=opening.options,
        start=opening.position,
        first=opening.first,
        proposal=not journal.agreed,
    )
    if opening.clock or any(isinstance(fact, facts.OfferFact) for fact in entries):
        return structs.replace(saved, clock=opening.clock, entries=entries)
    return structs.replace(
        saved,
        moves=tuple(fact.move for fact in entries if isinstance(fact, facts.Moved)),
        resigned=tuple(fact.side for fact in entries if isinstance(fact, facts.Resigned)),
        accepted=facts.Accepted() in entries,
        abandoned=facts.Abandoned() in entries,
        cleared=facts.Cleared() in entries,
    )


def saved_journal(saved: Saved, rules: int) -> facts.Journal:
    """The reverse of `_saved`, without the names and the date."""
    opening = facts.Opening(
        id=saved.id,
        game=saved.game,
        rules=saved.rules or rules,
        options=saved.options,
        position=saved.start,
        first=saved.first,
        peer=schema.Peer("", ""),
        name="",
        started="",
        clock=convert(saved.clock, facts.TimeControl | None),
    )
    if saved.entries:
        return facts.Journal(opening, convert(saved.entries, tuple[facts.Fact, ...]))
    flags = (saved.accepted, saved.abandoned, saved.cleared)
    ends = compress((facts.Accepted(), facts.Abandoned(), facts.Cleared()), flags)
    entries = (*map(facts.Moved, saved.moves), *map(facts.Resigned, saved.resigned), *ends)
    return facts.Journal(opening, entries)  # type: ignore[arg-type]


class Encoder:
    """Notes one file's outputs, giving each game and status as its changes from the last."""

    def __init__(self) -> None:
        self._game: schema.Game | None = None
        self._status: schema.Status | None = None

    def note(self, output: io.Output) -> Note:
        match output:
            case io.Write(data):
                return "out", spell(data)
            case schema.Event():
                fields = {name: self._brief(v) for name, v in structs.asdict(output).items()}
                del fields["seq"]  # the socket server numbers events later
                given = {name: v for name, v in fields.items() if v is not UNSET}
                return "event", {"type": output.__struct_config__.tag, **given}
            case io.Reply(ticket, result):
                name = _RESULT_NAMES.get(type(result))
                return "reply", {"ticket": ticket} | ({name: self._brief(result)} if name else {})
            case io.Refusal():
                return "refusal", structs.asdict(output)
            case io.Log(level, text):
                return level, text
            case io.SetDtr(high):
                return "dtr", high
            case io.SetBaud(baud):
                return "baud", baud
            case io.Disconnect():
                return "network", "disconnect"
            case io.Reconnect():
                return "network", "reconnect"
            case io.GuestActed(command):
                return "guest", {"ticket": 0, **to_builtins(command)}
            case io.Concealed():
                raise AssertionError("a recording never holds this")
            case io.CallBegan():
                return "call", "began"
            case io.CallEnded():
                return "call", "ended"

    def _brief(self, value: object) -> object:
        if isinstance(value, schema.Status):
            status, self._status = self._status, value
            return {"state": value.state} | _changes(status, value)
        if isinstance(value, schema.Game):
            game, self._game = self._game, value
            if game is None or game.id != value.id:
                return value
            changes = {"ply": value.ply} | _changes(game, value)
            if value.last and value.moves == (*game.moves, value.last.move):
                del changes["moves"]
                changes.pop("times", None)  # they grew by the mover's `clock`
            return changes
        return value


_RESULT_NAMES: dict[type, str] = {
    schema.Game: "game",
    schema.Status: "status",
    schema.ModemReply: "modem",
}


def _changes(before: Struct | None, after: Struct) -> dict[str, Any]:
    fields = structs.asdict(after)
    if before is None:
        return fields
    return {name: value for name, value in fields.items() if value != getattr(before, name)}
