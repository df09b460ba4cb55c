"""What the function keys and control keys do, wherever the focus is."""

from collections.abc import Callable
from functools import partial

from teled.daemon.api import methods
from teled.daemon.api.schema import OfferKind, Side
from teled.daemon.screen import command_line, messages, views
from teled.daemon.screen.display import TEXT_COLOURS
from teled.daemon.screen.model import Model
from teled.daemon.screen.pages.chat_log import ChatLogPage
from teled.daemon.screen.pages.help import HelpPage
from teled.daemon.screen.pages.past_games import PastGamesPage
from teled.daemon.screen.pages.review import ReviewPage
from teled.daemon.screen.situation import CALLING, ON_HOOK


def _start(first: Side, model: Model) -> None:
    if model.can_start:
        model.send(model.new_game.command(first, model.partner))
    elif model.live:
        model.notice = "A game is being played. ^R resigns it."
    else:
        model.notice = "A game needs a call first."


def _switch_focus(model: Model) -> None:
    if model.takes_turns_with_the_line:
        model.posting, model.chatting = not model.posting, False
    elif model.shares_letters:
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
    elif challenge := model.challenge:
        model.send(methods.DeclineChallenge(challenge.sender))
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
    if model.playing or (model.unfinished and model.connected):
        model.asking = "ctrl r"
    else:
        model.notice = (
            "Resigning needs a call." if model.unfinished else "There is no game to resign."
        )


def _resign(model: Model) -> None:
    if model.game and model.unfinished:
        model.send(methods.Resign(model.game.id))


def _ask_to_draw(model: Model) -> None:
    if model.playing or model.challenge:
        model.asking = "ctrl w"
    else:
        model.notice = "No game is being played."


def _offer_or_accept(kind: OfferKind, model: Model) -> None:
    if kind == "draw" and model.challenge and not model.offer_from("away"):
        model.send(methods.AcceptChallenge(model.challenge.sender))
    elif not (model.game and model.playing):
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
    if not model.display.guest and (model.state == "ringing" or not model.at_a_table):
        model.send(methods.Answer())
    elif model.on_turn:
        model.hint = None
        model.send(methods.AskForHint())
    else:
        model.notice = "A hint is for your own turn, in a game against the computer."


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


ACTIONS: dict[str, Callable[[Model], None]] = {
    "f2": _switch_focus,
    "f3": partial(_start, "home"),
    "f4": partial(_start, "away"),
    "f5": _next_colour,
    "f6": _ask_to_quit,
    "f7": _switch_key_line,
    "f8": _reset,
    "f9": _clear_chat,
    "f10": _help,
    "club news": lambda model: command_line.open_club(model, None),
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
CONFIRMED: dict[str, Callable[[Model], None]] = {
    "f6": _quit,
    "f8": _abandon,
    "ctrl d": lambda model: model.send(methods.HangUp()),
    "ctrl r": _resign,
    "ctrl w": partial(_offer_or_accept, "draw"),
}
