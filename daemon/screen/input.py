"""What each key does."""

from collections.abc import Callable
from functools import partial

from teled.daemon.api import methods
from teled.daemon.api.schema import OfferKind, Side
from teled.daemon.screen import keys, messages, views
from teled.daemon.screen.display import TEXT_COLOURS
from teled.daemon.screen.model import CALLING, ON_HOOK, Model
from teled.daemon.screen.pages.chat_log import ChatLogPage
from teled.daemon.screen.pages.help import HelpPage
from teled.daemon.screen.pages.past_games import PastGamesPage
from teled.daemon.screen.pages.review import ReviewPage
from teled.games.protocol import GameError
from teled.games.text import apply_backspaces
from teled.games.view import KEYPAD, NotABoardKey, View

LONGEST_ENTRY = 100  # characters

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
            _CONFIRMED[asked](model)
    elif key in _COMMANDS and not (model.steering and key in _GAME_KEYS):
        _COMMANDS[key](model)
    elif was_stray and key == "enter" and model.steering:
        model.notice = _NOT_SENT  # it ended a line that was meant as chat, so it must not move
    elif model.entry is not None:
        _edit_entry(model, model.entry, key)
    elif model.connected:
        _press_in_a_call(model, key, aiming=aiming)
    elif not display.guest:
        _press_without_a_call(model, key)
    model.refresh_view()


def _press_on_a_page(model: Model, key: str) -> None:
    pages = model.display.pages
    if key in ("f6", "ctrl q"):
        pages.clear()
        _COMMANDS[key](model)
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
            _edit_entry(model, model.entry, key)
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
    elif model.can_dial and model.dialer.takes(key):
        if command := model.dialer.press(key):
            model.send(command)
    elif len(key) == 1:
        model.notice = "Nobody is connected, so there is nobody to chat with yet."
    elif model.unfinished and not had_reply:
        model.notice = f"{model.away} is not connected. The game goes on when you meet again."
    elif not had_reply:
        model.notice = f"{keys.label(key)} does nothing while nobody is connected."


def _press_in_a_call(model: Model, key: str, *, aiming: bool) -> None:
    """`aiming` is whether the key before went to the board or to the settings."""
    goes_on_aiming = aiming and (key == "enter" or (model.can_start and model.new_game.takes(key)))
    if key == "focus chat":
        model.chatting = True
    elif model.steering:
        _steer(model, key)
    elif key == "/" and model.playing and not model.line:
        model.entry = ""
    elif (len(key) == 1 or key in _CHAT_KEYS) and not goes_on_aiming:
        _type(model, key)
    elif model.can_start:
        _choose(model, key)
    elif not model.shares_letters or key.startswith("click "):
        model.chatting = False
        _steer(model, key)
    else:
        model.notice = f"{keys.label(key)} does nothing in chat. F2 returns to the board."


def _edit_entry(model: Model, text: str, key: str) -> None:
    if key == "esc" or (key in _CHAT_KEYS and not text):
        model.entry = None
    elif key == "backspace":
        model.entry = text[:-1]
    elif len(key) == 1:
        model.entry = (text + key)[:LONGEST_ENTRY]
    elif key != "enter":
        model.notice = f"{keys.label(key)} does nothing in a typed move. Esc cancels it."
    elif model.on_turn and not model.move_sent:
        model.entry = None
        _move(model, text)
    else:
        model.notice = f"It is {model.away}'s turn."


def _move(model: Model, move: str) -> None:
    if model.game:
        model.move_sent = True
        model.send(methods.MakeMove(move, model.game.id, model.game.ply))


def _type(model: Model, key: str) -> None:
    text, line = _CHAT_KEYS.get(key, key), model.line.strip()
    model.line = "" if key == "enter" else apply_backspaces(model.line, text)[-LONGEST_ENTRY:]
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
            _move(model, move)
        elif _is_named(key) and view.draw(True) == before:
            model.aiming = False
            _does_nothing(model, key)
    if model.stray_typing:
        model.notice = _NOT_SENT


def _choose(model: Model, key: str) -> None:
    level = model.display.level
    if model.shows_board and key in ("tab", *KEYPAD):
        model.choosing = True
    elif model.shows_board:
        model.notice = "This game is not being played. F3 or F4 starts another."
    elif key == "esc" and model.choosing:
        model.choosing = False
    elif key == "enter":
        _start("home", model)
    elif model.new_game.press(key):
        model.aiming = True
        if model.display.level != level:
            model.send(methods.SetLevel(model.display.level))
    else:
        _does_nothing(model, key)


def _start(first: Side, model: Model) -> None:
    if model.can_start:
        model.send(model.new_game.command(first))
    elif model.playing:
        model.notice = "A game is being played. ^R resigns it."
    else:
        model.notice = "A game needs a call first."


def _switch_focus(model: Model) -> None:
    if model.shares_letters:
        model.chatting = not model.chatting
    else:
        model.notice = "F2 is for a game that steers with letters. Here they are always chat."


def _next_colour(model: Model) -> None:
    model.display.text_colour = (model.display.text_colour + 1) % len(TEXT_COLOURS)
    if not model.display.look.colour:
        model.notice = "F5 changes the colour of the messages, and this screen has no colour."
    elif not any(model.chat.values()):
        model.notice = "F5 changes the colour of the messages. There are none yet."


def _switch_key_line(model: Model) -> None:
    display = model.display
    display.key_line = not display.key_line
    if display.key_line:
        display.text_colour = 0


def _reset(model: Model) -> None:
    if model.game and model.offer_from("away"):
        model.send(methods.DeclineOffer(model.game.id))
    elif model.suspended:
        model.asking = "f8"
    elif model.unfinished:
        model.notice = "F8 resets only after the end. ^R resigns."
    elif model.game:
        model.send(methods.ResetGame())
    else:
        model.notice = "There is no board to reset."


def _clear_chat(model: Model) -> None:
    if not model.chat["home"]:
        model.notice = "F9 clears your messages. There are none."
    model.send(methods.ClearChat())


def _abandon(model: Model) -> None:
    if model.game and model.suspended:
        model.send(methods.Abandon(model.game.id))


def _ask_to_resign(model: Model) -> None:
    if model.unfinished and model.connected:
        model.asking = "ctrl r"
    else:
        model.notice = (
            "Resigning needs a call." if model.unfinished else "There is no game to resign."
        )


def _resign(model: Model) -> None:
    if model.game and model.unfinished:
        model.send(methods.Resign(model.game.id))


def _ask_to_draw(model: Model) -> None:
    if model.playing:
        model.asking = "ctrl w"
    else:
        model.notice = "No game is being played."


def _offer_or_accept(kind: OfferKind, model: Model) -> None:
    if not (model.game and model.playing):
        model.notice = "No game is being played."
    elif model.offer_from("away") == kind:
        model.send(methods.AcceptOffer(model.game.id))
    else:
        model.send(methods.MakeOffer(kind, model.game.id))


def _ask_to_hang_up(model: Model) -> None:
    if model.display.solo:
        model.asking = "f6"
    elif model.connected:
        model.asking = "ctrl d"
    elif model.state in CALLING:
        model.send(methods.HangUp())
    else:
        model.notice = "Nobody is connected."


def _ask_to_quit(model: Model) -> None:
    model.asking = "f6"


def _quit(model: Model) -> None:
    if model.status is None or model.state in ON_HOOK or model.display.solo:
        model.display.farewell = messages.farewell(model, hung_up=False)
    else:
        model.quitting = True
        model.send(methods.HangUp())


def _help(model: Model) -> None:
    game = model.game or model.new_game
    model.display.pages.append(HelpPage(model.display, game.game, game.options))


def _answer_or_hint(model: Model) -> None:
    if model.display.guest or (model.connected and not model.against_computer):
        model.notice = "Hints are for games against the computer."
    elif not model.display.solo:
        model.send(methods.Answer())
    elif model.on_turn:
        model.wants_hint = True
    else:
        model.notice = "A hint is for your own turn."


def _look_back(model: Model) -> None:
    """Against a person, the computer gives no advice on a game that is not over."""
    display, past = model.display, None
    if not display.guest:
        history, title = model.history, f"Past games. {messages.score(model)}"
        history.list_afresh()
        past = PastGamesPage(
            display,
            title,
            history.games,
            advise_unfinished=display.solo and not display.hotseat,
            more=history.list_more,
        )
    if game := model.game:
        may_advise = model.against_computer or game.result is not None
        display.pages.append(
            ReviewPage(display, views.played(game), may_advise=may_advise, other_games=past)
        )
    elif past:
        display.pages.append(past)
    else:
        model.notice = "There is no game to look back on."


def _show_chat(model: Model) -> None:
    model.display.pages.append(ChatLogPage(model.chat, (model.home, model.away)))


_COMMANDS: dict[str, Callable[[Model], None]] = {
    "f2": _switch_focus,
    "f3": partial(_start, "home"),
    "f4": partial(_start, "away"),
    "f5": _next_colour,
    "f6": _ask_to_quit,
    "f7": _switch_key_line,
    "f8": _reset,
    "f9": _clear_chat,
    "f10": _help,
    "ctrl a": _answer_or_hint,
    "ctrl b": _look_back,
    "ctrl d": _ask_to_hang_up,
    "ctrl q": _quit,
    "ctrl r": _ask_to_resign,
    "ctrl u": partial(_offer_or_accept, "takeback"),
    "ctrl v": _show_chat,
    "ctrl w": _ask_to_draw,
}
# What Enter, or a second press, confirms. Any other key cancels it, and does nothing else.
_CONFIRMED: dict[str, Callable[[Model], None]] = {
    "f6": _quit,
    "f8": _abandon,
    "ctrl d": lambda model: model.send(methods.HangUp()),
    "ctrl r": _resign,
    "ctrl w": partial(_offer_or_accept, "draw"),
}
