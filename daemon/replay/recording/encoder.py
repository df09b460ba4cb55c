"""Puts a line's inputs and outputs, and what its seats give it, into the terms of a recording."""

from collections.abc import Callable
from typing import Any, TypeAlias

from msgspec import Struct, convert, json, structs

from teled.daemon.api import methods, schema
from teled.daemon.line import io
from teled.daemon.replay.recording.format import Fields, changed_game, spell, unspell

Note: TypeAlias = tuple[str, Any]  # a line's kind, and what it holds

INPUTS = frozenset({"in", "tick", "news", "command", "input"})  # the kinds that begin a step

_GAME_FIELDS = frozenset(schema.Game.__struct_fields__)
_GAME = "a game"  # in a seat's result, the only key of what stands for one


def as_json(value: object) -> Any:
    return json.decode(json.encode(value))


def note_input(item: io.Input) -> Note:
    match item:
        case io.Received(data):
            return "in", spell(data)
        case io.Tick():
            return "tick", None
        case io.News():
            return "news", None
        case io.Request(ticket, command):
            return "command", {"ticket": ticket, **as_json(command)}
    return "input", item


def read_input(kind: str, value: Any) -> io.Input:
    """The reverse of `note_input`. Raises msgspec's ValidationError."""
    match kind, value:
        case "in", _:
            return io.Received(unspell(value))
        case "tick", _:
            return io.Tick()
        case "news", _:
            return io.News()
        case "command", {"ticket": ticket, **command}:
            return io.Request(ticket, convert(command, methods.LineCommand))
    item: io.Input = convert(value, io.Input)
    return item


class GameEncoder:
    """Gives each game as its changes from the last, or the reverse."""

    def __init__(self) -> None:
        self._game: Fields = {}

    def shorten(self, game: Fields) -> Fields:
        before, self._game = self._game, game
        if before.get("id") != game["id"]:
            return game
        changes = {"ply": game["ply"]} | _changes(before, game)
        brief = {name: value for name, value in changes.items() if name not in ("moves", "times")}
        return brief | _changes(changed_game(before, brief), game)

    def shorten_all(self, value: Any) -> Any:
        """A seat's result, as JSON."""
        if isinstance(value, dict) and value.keys() == _GAME_FIELDS:
            return {_GAME: self.shorten(value)}
        return _map(self.shorten_all, value)

    def restore_all(self, value: Any) -> Any:
        if isinstance(value, dict) and isinstance(changes := value.get(_GAME), dict):
            self._game = changed_game(self._game, changes)
            return self._game
        return _map(self.restore_all, value)


class OutputEncoder:
    """Notes outputs, giving each status as its changes from the last."""

    def __init__(self) -> None:
        self._status: Fields = {}

    def note(self, output: io.Output) -> Note:
        match output:
            case io.Write(data):
                return "out", spell(data)
            case schema.StatusChanged(status):
                return "event", note_event(output) | {"status": self._shorten(status)}
            case schema.Event():
                return "event", note_event(output)
            case io.Reply(ticket, schema.Status() as status):
                return "reply", {"ticket": ticket, "status": self._shorten(status)}
            case io.Reply(ticket, result):
                return "reply", {"ticket": ticket, "modem": result}
            case io.Refusal():
                return "refusal", structs.asdict(output)
            case io.Log(level, text):
                return level, text
            case io.CallBegan():
                return "call", "began"
            case io.CallEnded():
                return "call", "ended"
        return "port", output

    def _shorten(self, status: schema.Status) -> Fields:
        before, self._status = self._status, as_json(status)
        return {"state": status.state} | _changes(before, self._status)


def note_event(event: Struct) -> Fields:
    fields: Fields = as_json(event)
    del fields["seq"]  # the socket server numbers events later
    return fields


def _changes(before: Fields, after: Fields) -> Fields:
    return {name: value for name, value in after.items() if before.get(name, ...) != value}


def _map(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: change(each) for name, each in value.items()}
    return list(map(change, value)) if isinstance(value, list) else value
