"""What each key does at a desk."""

from collections.abc import Callable
from functools import partial

from teled.daemon.api import methods
from teled.daemon.api.schema import Side
from teled.daemon.terminal import keys, messages
from teled.daemon.terminal.desk import CALLING, ON_HOOK, TEXT_COLOURS, Desk
from teled.games.protocol import GameError

_CHAT_KEYS = {"enter": "\n", "backspace": "\b"}
_GAME_KEYS = ("f5", "f9")  # a view that takes letters has these too, while it has the focus
_CHOICE_STEPS = {"up": -1, "down": 1, "tab": 1}


def press(desk: Desk, key: str) -> None:
    """Act on a key, or on the key that a click stands for."""
    console, key = desk.console, keys.canonical(key)
    if key in ("begin paste", "end paste"):
        console.pasting = key == "begin paste"
        return
    asked, desk.asking, desk.notice, desk.mid_sentence = desk.asking, "", "", False
    if key == "ctrl c":
        console.farewell = ""
    elif console.pasting:
        _paste(desk, key)
    elif console.helping:
        console.helping = False
    elif asked:
        if key == asked:
            _CONFIRMED[key](desk)
    elif key in _COMMANDS and not (desk.steering and key in _GAME_KEYS):
        _COMMANDS[key](desk)
    elif not desk.connected:
        _press_without_a_call(desk, key)
    else:
        _press_in_a_call(desk, key)


def _paste(desk: Desk, key: str) -> None:
    """Pasted text is only ever text: it neither steers nor dials."""
    if desk.connected and (len(key) == 1 or key in ("enter", "tab")):
        _type(desk, " " if key == "tab" else key)
    elif desk.can_dial and len(key) == 1:
        desk.dialer.press(key)


def _press_without_a_call(desk: Desk, key: str) -> None:
    desk.modem_reply = ()
    if key == "esc" and desk.state in CALLING:
        desk.send(methods.HangUp())
    elif key == "enter" and desk.can_answer and not desk.dialer.text:
        desk.send(methods.Answer())
    elif desk.can_dial and (command := desk.dialer.press(key)):
        desk.send(command)


def _press_in_a_call(desk: Desk, key: str) -> None:
    if key == "focus chat":
        desk.chatting = True
    elif desk.steering:
        _steer(desk, key)
    elif len(key) == 1 or key in _CHAT_KEYS:
        _type(desk, key)
    elif desk.can_start:
        _choose(desk, key)
    elif not desk.shares_letters:
        _steer(desk, key)
    elif key.startswith("click "):
        desk.chatting = False
        _steer(desk, key)


def _type(desk: Desk, key: str) -> None:
    desk.mid_sentence = key != "enter"
    desk.send(methods.SendChat(_CHAT_KEYS.get(key, key)))


def _steer(desk: Desk, key: str) -> None:
    if not (desk.game and desk.view) or desk.move_sent:
        return
    if not desk.on_turn:
        chat = " F2 turns to chat." if desk.steering else ""
        desk.notice = f"It is {desk.away}'s turn.{chat}"
        return
    try:
        move = desk.view.press(key)
    except GameError as error:
        desk.notice = str(error)
        return
    if move is not None:
        desk.move_sent = True
        desk.send(methods.MakeMove(move, desk.game.id, desk.game.ply))


def _choose(desk: Desk, key: str) -> None:
    if key.startswith("choose "):
        desk.choice = key.removeprefix("choose ")
    elif key in _CHOICE_STEPS and desk.games:
        at = desk.games.index(desk.choice) + _CHOICE_STEPS[key]
        desk.choice = desk.games[at % len(desk.games)]


def _start(first: Side, desk: Desk) -> None:
    if desk.can_start:
        desk.send(methods.StartGame(desk.choice, first))
    elif desk.playing:
        desk.notice = "A game is being played. ^R resigns it."
    else:
        desk.notice = "A game needs a call first."


def _switch_focus(desk: Desk) -> None:
    desk.chatting = not desk.chatting


def _next_colour(desk: Desk) -> None:
    desk.console.text_colour = (desk.console.text_colour + 1) % len(TEXT_COLOURS)


def _switch_key_line(desk: Desk) -> None:
    console = desk.console
    console.key_line = not console.key_line
    if console.key_line:
        console.text_colour = 0


def _reset(desk: Desk) -> None:
    if desk.suspended:
        desk.asking = "f8"
    elif desk.unfinished:
        desk.notice = "F8 resets only after the end. ^R resigns."
    elif desk.game:
        desk.send(methods.ResetGame())


def _abandon(desk: Desk) -> None:
    if desk.game and desk.suspended:
        desk.send(methods.Abandon(desk.game.id))


def _ask_to_resign(desk: Desk) -> None:
    if desk.unfinished and desk.connected:
        desk.asking = "ctrl r"
    else:
        desk.notice = (
            "Resigning needs a call." if desk.unfinished else "There is no game to resign."
        )


def _resign(desk: Desk) -> None:
    if desk.game and desk.unfinished:
        desk.send(methods.Resign(desk.game.id))


def _ask_to_hang_up(desk: Desk) -> None:
    if desk.connected:
        desk.asking = "ctrl d"
    elif desk.state in CALLING:
        desk.send(methods.HangUp())


def _ask_to_quit(desk: Desk) -> None:
    desk.asking = "f6"


def _quit(desk: Desk) -> None:
    if desk.status is None or desk.state in ON_HOOK:
        desk.console.farewell = messages.farewell(desk, hung_up=False)
    else:
        desk.quitting = True
        desk.send(methods.HangUp())


def _help(desk: Desk) -> None:
    desk.console.helping = True


_COMMANDS: dict[str, Callable[[Desk], None]] = {
    "f2": _switch_focus,
    "f3": partial(_start, "home"),
    "f4": partial(_start, "away"),
    "f5": _next_colour,
    "f6": _ask_to_quit,
    "f7": _switch_key_line,
    "f8": _reset,
    "f9": lambda desk: desk.send(methods.ClearChat()),
    "f10": _help,
    "ctrl a": lambda desk: desk.send(methods.Answer()),
    "ctrl d": _ask_to_hang_up,
    "ctrl q": _quit,
    "ctrl r": _ask_to_resign,
}
# What a second press in a row does. Any other key calls it off, and does nothing else.
_CONFIRMED: dict[str, Callable[[Desk], None]] = {
    "f6": _quit,
    "f8": _abandon,
    "ctrl d": lambda desk: desk.send(methods.HangUp()),
    "ctrl r": _resign,
}
