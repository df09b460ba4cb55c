"""Takes each key to what has the focus: a page, a typed line, the board, the chat or a call."""

from teled.daemon.api import methods
from teled.daemon.screen import command_line, keys, messages, views
from teled.daemon.screen.function_keys import ACTIONS, CONFIRMED
from teled.daemon.screen.model import Model
from teled.daemon.screen.pages.help import HelpPage
from teled.daemon.screen.situation import CALLING
from teled.games.protocol import GameError
from teled.games.text import apply_backspaces
from teled.games.view import KEYPAD, NotABoardKey, View

LINE_KEPT = 100  # characters of the line of chat that is being typed

_NOT_SENT = "That was not sent: letters steer the board. F2 turns to chat."
_CHAT_KEYS = {"enter": "\n", "backspace": "\b"}
_GAME_KEYS = ("f5", "f9")  # a view that takes letters has these too, while it has the focus
# A guest can only leave by hanging up, and is asked twice because line noise can press a key.
_GUEST_KEYS = {"ctrl c": "f6", "ctrl q": "f6", "ctrl d": "f6"}


def press(model: Model, key: str) -> None:
    """Act on a key, or on the key that a click stands for."""
    display, key = model.display, keys.canonical(key)
    if key in ("begin paste", "end paste"):
        display.pasting = key == "begin paste"
        return
    asked, model.asking, model.notice = model.asking, "", ""
    aiming, model.aiming = model.aiming, False
    was_stray, model.stray_typing = model.stray_typing, model.stray_typing and len(key) == 1
    if len(key) > 1 and key not in _CHAT_KEYS:
        model.line = ""
    if display.guest:
        key = _GUEST_KEYS.get(key, key)
    if key == "ctrl c":
        display.farewell = messages.farewell(model, hung_up=False) if display.own_daemon else ""
    elif display.pasting:
        _paste(model, key)
    elif display.pages:
        _press_on_a_page(model, key)
    elif asked:
        if key in ("enter", asked):
            CONFIRMED[asked](model)
    elif was_stray and key == "enter" and model.steering:
        model.notice = _NOT_SENT  # it ended a line that was meant as chat, so it must not move
    else:
        _press_on_the_screen(model, key, aiming=aiming)
    model.refresh_view()


def _press_on_the_screen(model: Model, key: str, *, aiming: bool) -> None:
    if key in ACTIONS and not (model.steering and key in _GAME_KEYS):
        ACTIONS[key](model)
    elif key == "f1" and not model.playing and not model.by_post and model.status:
        _open_club_or_say_why_not(model)
    elif model.entry is not None:
        if meant := command_line.press(model, key):
            ACTIONS[meant](model)
    elif model.at_a_table:
        _press_at_a_table(model, key, aiming=aiming)
    elif not model.display.guest:
        _press_without_a_call(model, key)


def _open_club_or_say_why_not(model: Model) -> None:
    if model.suspended:
        model.notice = f"{model.away} is not here. The game goes on when you meet again."
    else:
        command_line.open_club(model)


def _press_on_a_page(model: Model, key: str) -> None:
    pages = model.display.pages
    if key in ("f6", "ctrl q"):
        pages.clear()
        ACTIONS[key](model)
        return
    before = pages[-1].draw(True)
    if (following := pages[-1].press(key)) is None:
        pages.pop()
    elif following is not pages[-1]:
        pages.append(following)
    elif _is_named(key) and following.draw(True) == before:
        _does_nothing(model, key)


def _is_named(key: str) -> bool:
    """An arrow that meets an edge, or a click on what is chosen already, needs no comment."""
    return key not in KEYPAD and (key.startswith(("ctrl ", "shift ")) or " " not in key.strip())


def _does_nothing(model: Model, key: str) -> None:
    model.notice = f"{keys.label(key)} does nothing here."


def _paste(model: Model, key: str) -> None:
    """Pasted text is only ever text: it neither steers nor dials."""
    if model.entry is not None:
        if len(key) == 1:
            command_line.press(model, key)
    elif model.connected and (len(key) == 1 or key in ("enter", "tab")):
        _type(model, " " if key == "tab" else key)
    elif model.can_dial and len(key) == 1:
        model.dialer.press(key)


def _press_without_a_call(model: Model, key: str) -> None:
    had_reply, model.modem_reply = model.modem_reply, ()
    if key == "esc" and model.state in CALLING:
        model.send(methods.HangUp())
    elif key == "enter" and model.can_answer and not model.dialer.text:
        model.send(methods.Answer())
    elif key == "/" and model.status and not model.dialer.text:
        model.entry = ""
    elif model.by_post and (key == "f1" or key.startswith("click ")):
        model.posting = True
    elif model.can_dial and model.dialer.takes(key):
        if command := model.dialer.press(key):
            model.send(command)
    elif len(key) == 1:
        model.notice = "Nobody is connected, so there is nobody to chat with yet."
    elif model.unfinished and not had_reply:
        model.notice = f"{model.away} is not connected. The game goes on when you meet again."
    elif not had_reply:
        model.notice = f"{keys.label(key)} does nothing while nobody is connected."


def _press_at_a_table(model: Model, key: str, *, aiming: bool) -> None:
    """`aiming` is whether the key before went to the board or to the settings."""
    goes_on_aiming = aiming and (key == "enter" or (model.can_start and model.new_game.takes(key)))
    if key == "focus chat":
        model.chatting = True
    elif model.steering:
        _steer(model, key)
    elif key == "/" and not model.line:
        model.entry = ""
    elif (len(key) == 1 or key in _CHAT_KEYS) and not goes_on_aiming:
        _type(model, key)
    elif model.can_start and (not model.playing or (key == "tab" and not model.on_turn)):
        _choose(model, key)
    elif not model.shares_letters or key.startswith("click "):
        model.chatting = False
        _steer(model, key)
    else:
        model.notice = f"{keys.label(key)} does nothing in chat. F2 returns to the board."


def _type(model: Model, key: str) -> None:
    text, line = _CHAT_KEYS.get(key, key), model.line.strip()
    model.line = "" if key == "enter" else apply_backspaces(model.line, text)[-LINE_KEPT:]
    if key == "enter" and model.game and model.on_turn and views.is_move(model.game.game, line):
        model.notice = f"That went as chat. To play it, type /{line}."
    model.send(methods.SendChat(text))


def _steer(model: Model, key: str) -> None:
    if not (model.game and model.view):
        _does_nothing(model, key)
        return
    name, display, is_deliberate = model.game.game, model.display, not model.stray_typing
    if key in ("f", "F") and views.can_flip(name) and is_deliberate:
        display.flipped = not display.flipped
    elif key == "?" and views.legend(name, display.look) and is_deliberate:
        display.pages.append(HelpPage(display, name, model.game.options, at_legend=True))
    elif model.on_turn and not model.move_sent:
        _press_on_the_board(model, model.view, key)
    elif key == "/" and is_deliberate:
        model.entry = ""
    else:
        chat = " F2 turns to chat." if model.steering else ""
        model.notice = f"It is {model.away}'s turn.{chat}"
        model.stray_typing = len(key) == 1


def _press_on_the_board(model: Model, view: View, key: str) -> None:
    before = view.draw(True)
    try:
        move = view.press(key)
    except NotABoardKey:
        if key == "/" and not model.stray_typing:
            model.entry = ""
        else:
            model.stray_typing = True
    except GameError as error:
        model.notice = str(error)
    else:
        model.aiming = True
        if move is not None:
            model.move(move)
        elif _is_named(key) and view.draw(True) == before:
            model.aiming = False
            _does_nothing(model, key)
    if model.stray_typing:
        model.notice = _NOT_SENT


def _choose(model: Model, key: str) -> None:
    level = model.display.level
    if model.shows_board and key in ("tab", *KEYPAD):
        model.choosing = True
    elif model.shows_board and model.watching:
        model.notice = "You are only watching. F8 leaves this game."
    elif model.shows_board:
        model.notice = "This game is not being played. F3 or F4 starts another."
    elif key == "esc" and model.choosing:
        model.choosing, model.new_game.against = False, None
    elif key == "enter":
        ACTIONS["f3"](model)
    elif model.new_game.press(key):
        model.aiming = True
        if model.display.level != level:
            model.send(methods.SetLevel(model.display.level))
    else:
        _does_nothing(model, key)
