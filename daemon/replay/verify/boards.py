"""Compares a game as a recording shows it with the same game as the rules give it."""

from typing import Any

from msgspec import json

from teled.daemon.replay.verify.findings import Mismatch, show
from teled.daemon.table.state import OTHER, GameState

_ALWAYS = ("id", "game", "first", "start", "ply", "last", "captures", "position", "result", "turn")
_IF_CHANGED = ("moves", "takebacks", "time_control", "times")  # an older recording lacks some


def compare_game(state: GameState, shown: dict[str, Any], changes: dict[str, Any]) -> None:
    """Raise Mismatch unless the game that clients were shown is this one."""
    view = state.view(live=True)
    own = {name: getattr(view, name) for name in (*_ALWAYS, *(changes.keys() & _IF_CHANGED))}
    if "offer" in shown and not shown.get("suspended"):
        own["offer"] = view.offer
    if isinstance(options := changes.get("options"), dict):  # a later release may have more
        own["options"] = {name: state.board.options.get(name) for name in options}
    _compare(shown, json.decode(json.encode(own)), "")
    if view.clock and isinstance(clock := shown.get("clock"), dict):
        stopped = OTHER[state.side(state.ply)]  # a replay does not time the other
        _compare(clock, {stopped: getattr(view.clock, stopped)}, "clock.")


def _compare(shown: dict[str, Any], own: dict[str, Any], path: str) -> None:
    for name, value in own.items():
        recorded = shown.get(name)
        if recorded == value:
            continue
        if isinstance(recorded, dict) and isinstance(value, dict):
            _compare(recorded, value, f"{path}{name}.")
        raise Mismatch(f"{path}{name} {show(recorded)}", f"{path}{name} {show(value)}")
