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
from teled.games.view import NotABoardKey

_CHAT_KEYS = {"enter": "\n", "backspace": "\b"}
_GAME_KEYS = ("f5", "f9")  # a view that takes letters has these too, while it has the focus
# A guest can only leave by hanging up, and is asked twice because line noise can press a key.
_GUEST_KEYS = {"ctrl c": "f6", "ctrl q": "f6", "ctrl d": "f6", "ctrl a": ""}


def press(model: Model, key: str) -> None:
    """Act on a key, or on the key that a click stands for."""
    display, key = model.display, keys.canonical(key)
    if key in ("begin paste", "end paste"):
        display.pasting = key == "begin paste"
        return
    asked, model.asking, model.notice, model.mid_sentence = model.asking, "", "", False
    model.stray_typing &= len(key) == 1
    if display.guest:
        key = _GUEST_KEYS.get(key, key)
    if key == "ctrl c":
        display.farewell = messages.farewell(model, hung_up=False) if display.own_daemon else ""
    elif display.pasting:
        _paste(model, key)
    elif display.pages:
        _press_on_a_page(model, key)
    elif asked:
        if key == asked:
            _CONFIRMED[key](model)
    elif key in _COMMANDS and not (model.steering and key in _GAME_KEYS):
        _COMMANDS[key](model)
    elif model.connected:
        _press_in_a_call(model, key)
    elif not display.guest:
        _press_without_a_call(model, key)
    model.refresh_view()


def _press_on_a_page(model: Model, key: str) -> None:
    pages = model.display.pages
    if key in ("f6", "ctrl q"):
        pages.clear()
        _COMMANDS[key](model)
    elif (following := pages[-1].press(key)) is None:
        pages.pop()
    elif following is not pages[-1]:
        pages.append(following)


def _paste(model: Model, key: str) -> None:
    """Pasted text is only ever text: it neither steers nor dials."""
    if model.connected and (len(key) == 1 or key in ("enter", "tab")):
        _type(model, " " if key == "tab" else key)
    elif model.can_dial and len(key) == 1:
        model.dialer.press(key)


def _press_without_a_call(model: Model, key: str) -> None:
    model.modem_reply = ()
    if key == "esc" and model.state in CALLING:
        model.send(methods.HangUp())
    elif key == "enter" and model.can_answer and not model.dialer.text:
        model.send(methods.Answer())
    elif model.can_dial:
        if command := model.dialer.press(key):
            model.send(command)
    elif len(key) == 1:
        model.notice = "Nobody is connected, so there is nobody to chat with yet."


def _press_in_a_call(model: Model, key: str) -> None:
    if key == "focus chat":
        model.chatting = True
    elif model.steering:
        _steer(model, key)
    elif len(key) == 1 or key in _CHAT_KEYS:
        _type(model, key)
    elif model.can_start:
        _choose(model, key)
    elif not model.shares_letters:
        _steer(model, key)
    elif key.startswith("click "):
        model.chatting = False
        _steer(model, key)


def _type(model: Model, key: str) -> None:
    model.mid_sentence = key != "enter"
    model.send(methods.SendChat(_CHAT_KEYS.get(key, key)))


def _steer(model: Model, key: str) -> None:
    if not (model.game and model.view):
        return
    name, display = model.game.game, model.display
    if key in ("f", "F") and views.can_flip(name) and not model.stray_typing:
        display.flipped = not display.flipped
        return
    if key == "?" and views.legend(name, display.look) and not model.stray_typing:
        display.pages.append(HelpPage(display, name, model.game.options, at_legend=True))
        return
    if model.move_sent or not model.on_turn:
        chat = " F2 turns to chat." if model.steering else ""
        model.notice = f"It is {model.away}'s turn.{chat}" if chat or not model.move_sent else ""
        model.stray_typing = len(key) == 1
        return
    try:
        move = model.view.press(key)
    except NotABoardKey:
        model.stray_typing = True
        return
    except GameError as error:
        model.notice = str(error)
        return
    if move is not None:
        model.move_sent = True
        model.send(methods.MakeMove(move, model.game.id, model.game.ply))


def _choose(model: Model, key: str) -> None:
    if model.game is None:
        model.new_game.press(key)
    elif key in ("up", "down", "tab"):
        # The last board covers the settings. Only the game's name shows, in the KEYS box.
        model.new_game.press("up" if key == "up" else "down")


def _start(first: Side, model: Model) -> None:
    if model.can_start:
        model.send(model.new_game.command(first))
    elif model.playing:
        model.notice = "A game is being played. ^R resigns it."
    else:
        model.notice = "A game needs a call first."


def _switch_focus(model: Model) -> None:
    model.chatting = not model.chatting


def _next_colour(model: Model) -> None:
    model.display.text_colour = (model.display.text_colour + 1) % len(TEXT_COLOURS)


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
    if not model.display.solo:
        model.send(methods.Answer())
    elif model.on_turn:
        model.wants_hint = True
    else:
        model.notice = "A hint is for your own turn."


def _look_back(model: Model) -> None:
    """Against a person, the computer gives no advice on a game that is not over."""
    display, past = model.display, None
    if not display.guest:
        games = [views.played(game) for game in model.history.newest_first()]
        title = f"Past games. {messages.score(model)}"
        past = PastGamesPage(display, title, games, advise_unfinished=display.solo)
    if game := model.game:
        may_advise = display.solo or game.result is not None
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
    "f9": lambda model: model.send(methods.ClearChat()),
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
# What a second press in a row does. Any other key cancels it, and does nothing else.
_CONFIRMED: dict[str, Callable[[Model], None]] = {
    "f6": _quit,
    "f8": _abandon,
    "ctrl d": lambda model: model.send(methods.HangUp()),
    "ctrl r": _resign,
    "ctrl w": partial(_offer_or_accept, "draw"),
}
