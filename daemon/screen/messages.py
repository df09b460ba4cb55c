"""What the SYSTEM MESSAGE box says."""

from typing import NamedTuple

from teled.daemon.api.schema import Game
from teled.daemon.screen import listings, views
from teled.daemon.screen.model import Model
from teled.daemon.screen.rows import shorten
from teled.daemon.screen.situation import ON_HOOK
from teled.daemon.screen.wording import WISHES, sentence
from teled.games.view import Hue

NEWS_COLUMNS = 105  # of a line of news, during a game
ALERT_COLUMNS = 40


class Message(NamedTuple):
    text: str
    ink: Hue = Hue.TEXT
    banner: str = ""  # flashes above the text


_STATES = {
    "no_daemon": Message("The daemon has stopped. Waiting for it to come back.", Hue.RED),
    "no_port": Message("The port cannot be opened.", Hue.RED),
    "listening": Message("Listening for a friend to connect."),
    "starting": Message("Setting up the modem."),
    "idle": Message("Ready to dial, or to answer when the phone rings."),
    "dialing": Message("Dialing. Esc gives up."),
    "answering": Message("Answering. Esc gives up."),
    "hanging_up": Message("Hanging up."),
    "redialing": Message("The line dropped. Redialing; Esc gives up.", Hue.YELLOW),
}
_NETWORK_STATES = _STATES | {
    "no_port": Message("Not connected. Trying again.", Hue.YELLOW),
    "listening": Message("Waiting for a friend to connect."),
    "idle": Message("Not connected."),
    "hanging_up": Message("Disconnecting."),
}
_QUESTIONS = {
    "f6": "Quit and hang up?",
    "f8": "Abandon this game for good?",
    "ctrl d": "Hang up?",
    "ctrl r": "Resign?",
    "ctrl w": "Offer a draw?",
}
_ANSWERS = {"draw": "^W accepts", "takeback": "^U agrees"}
_OWN_OFFERS = {"draw": "You offered a draw.", "takeback": "You asked for a take-back."}
_KEPT = "The game is kept for the next call."
_NETWORK_WORDS = {
    "socket://": "",
    "listen://": "",
    "hang up": "disconnect",
    "Hang up": "Disconnect",
    "hung up": "left",
    "Hung up": "Disconnected",
    "for the next call": "for next time",
}


def system_message(model: Model, prompt: str) -> Message:
    """`prompt` is the view's, for when home can move."""
    if model.asking:
        quits_for_good = model.asking == "f6" and model.display.demo_number
        keeps = model.unfinished and model.asking in ("f6", "ctrl d") and not quits_for_good
        after = f"Enter confirms. {_KEPT}" if keeps else "Enter confirms; any other key cancels."
        question = _QUESTIONS[model.asking]
        if model.asking == "ctrl w" and model.offer_from("away") == "draw":
            question = "Accept the draw?"
        elif model.asking == "ctrl w" and model.challenge:
            question = f"Play {listings.name(model.challenge.sender)}?"
        if model.display.solo:
            question = question.replace(" and hang up", "")
        return Message(_for_the_line(model, f"{question} {after}"), Hue.RED)
    if model.notice and model.is_news:
        turn = "Your move. " * model.on_turn
        return Message(turn + shorten(model.notice, NEWS_COLUMNS - len(turn)), Hue.CYAN)
    if model.notice and model.status:
        return Message(sentence(model.notice), Hue.RED)
    if model.entry is not None:
        return Message(_what_to_type(model), Hue.YELLOW)
    if (challenge := model.challenge) and not model.offer_from("away"):
        words = listings.challenge(challenge, model.club.me)
        return Message(f"{words} ^W accepts, and F8 refuses.", Hue.MAGENTA)
    is_undisturbed = model.playing and not (model.live or model.posting or model.aiming)
    if model.connected or (model.at_a_table and not is_undisturbed):
        return _at_a_table(model, prompt)
    message = _without_a_call(model)
    return message._replace(text=_for_the_line(model, message.text))


def alert(model: Model) -> str:
    """A few words on what failed or needs the player, for when a page covers the game."""
    if model.notice:
        return shorten(model.notice, ALERT_COLUMNS)
    if model.challenge:
        return "A challenge waits"
    if model.offer_from("away"):
        return "An offer waits"
    return "RING" if model.state == "ringing" else "Your move" if model.on_turn else ""


def score(model: Model) -> str:
    """The running score with this opponent, if any. The computer's is kept by game and level."""
    if model.watching:
        return ""
    game, chosen = model.game if model.shows_board else None, model.new_game
    level = (game and game.level) or model.display.level if model.against_computer else None
    won, lost, drawn = model.history.score(((game or chosen).game, level) if level else None)
    draws = f", drawn {drawn}" if drawn else ""
    wins = ", ".join(f"{name} {won if side == 'home' else lost}" for side, name in model.players)
    return f"{wins}{draws}." if won or lost or drawn else ""


def _for_the_line(model: Model, text: str) -> str:
    """The text in a network's words, if there is no telephone."""
    if model.on_network or model.display.solo:
        for ours, theirs in _NETWORK_WORDS.items():
            text = text.replace(ours, theirs)
    return text


def farewell(model: Model, *, hung_up: bool) -> str:
    """What is left on the terminal after quitting."""
    if model.display.demo_number:
        return ""
    kept = f"The game with {model.away} is kept for the next call." if model.unfinished else ""
    return _for_the_line(model, f"{'Hung up.' if hung_up else ''} {kept}".strip())


def _without_a_call(model: Model) -> Message:
    if model.state == "ringing":
        caller = f" {model.caller} is calling." if model.caller else ""
        return Message(f"RING!{caller} Press Enter to answer.", Hue.YELLOW)
    fault = sentence(model.status.message) if model.status and model.status.message else ""
    if model.state == "waiting":
        return Message(fault, banner="WAITING FOR OPPONENT")
    states = _NETWORK_STATES if model.on_network else _STATES
    message = states.get(model.state, Message(sentence(model.state.replace("_", " "))))
    if model.state not in ON_HOOK:
        return message
    if model.peer_hung_up:
        message = Message(fault or "The opponent hung up.", Hue.YELLOW)
    elif fault and model.on_network and model.state == "no_port":
        message = Message(f"{fault} Trying again.", Hue.RED)
    elif fault:
        message = Message(fault, Hue.RED)
    elif model.can_answer and not model.on_network:
        message = Message("The cable is idle.")
    elif model.state == "idle" and model.display.demo_number:
        message = Message(f"Dial {model.display.demo_number} to call again.")
    sentences = (
        _verdict(model, model.game).text if model.game and model.game.result else "",
        message.text,
        _KEPT if model.unfinished else "",
        _moving_by_post(model),
        "Press Enter to connect." if model.can_answer else "",
    )
    return message._replace(text=" ".join(filter(None, sentences)))


def _moving_by_post(model: Model) -> str:
    if not (model.by_post and model.game and model.game.turn == "home"):
        return ""
    return "You can move now." if model.playing else "F2 lets you move now."


def _what_to_type(model: Model) -> str:
    if model.game and model.on_turn:
        example = f", in the form of {model.game.moves[-1]}" if model.game.moves else ""
        return f"Type your move{example}, or a command."
    if model.display.solo:
        return "Type a command, such as rules or level 2."
    return "Type a command: who, games, mail, scores, tell NAME TEXT, help club."


def _watched(model: Model, game: Game) -> Message:
    mover = model.home if game.turn == "home" else model.away
    standing = views.played(game).result or ("Paused." if game.suspended else f"{mover} to move.")
    return Message(f"Watching {' and '.join(name for _, name in model.players)}. {standing}")


def _at_a_table(model: Model, prompt: str) -> Message:
    game, seats = model.game, "Press F3 to go first, or F4 to go second."
    if model.choosing and model.can_start:
        return Message(f"Choose the {'next ' * (model.new_game.against is None)}game. {seats}")
    if game is None:
        return Message(f"{_arrival(model)} {seats}")
    if model.watching:
        return _watched(model, game)
    if game.result:
        verdict = _verdict(model, game)
        return verdict._replace(text=f"{verdict.text} F3 or F4 starts another.")
    if game.disputed:
        why = sentence(game.disputed)
        return Message(f"Play cannot go on. {why} F8 abandons the game.", Hue.RED)
    if not model.playing:
        claim = " After five minutes, /claim wins it." if game.rated else ""
        return Message(f"This game waits for {model.away}.{claim} F3 or F4 starts a new one.")
    if model.view_error:
        return Message(model.view_error, Hue.RED)
    if kind := model.offer_from("away"):
        return Message(
            f"{model.away} {WISHES[kind]}. {_ANSWERS[kind]}, and F8 refuses.", Hue.MAGENTA
        )
    message = _on_whose_turn(model, prompt)
    if kind := model.offer_from("home"):
        return message._replace(text=f"{_OWN_OFFERS[kind]} {message.text}")
    return message._replace(text=f"Taken back. {message.text}") if model.taken_back else message


def _on_whose_turn(model: Model, prompt: str) -> Message:
    if model.shares_letters and model.chatting:
        turn = "Your move." if model.on_turn else f"{model.away} to move."
        return Message(f"{turn} You are typing chat: F2 returns to the board.", Hue.CYAN)
    if model.suspended and not model.on_turn:
        saved = "" if model.connected else "Your move goes with the next call. "
        return Message(f"{saved}{model.away} is away, and is to move.")
    if not model.on_turn or model.move_sent:
        return Message("Wait." if model.display.look.slow else f"Waiting for {model.away} to move.")
    if (hint := model.hint) != "":
        prompt = "Thinking of a hint..." if hint is None else f"Hint: {hint}. {prompt}"
    if model.suspended:
        return Message(f"{model.away} is away. {prompt}", Hue.YELLOW)
    return Message(f"{model.home}: {prompt}" if model.display.hotseat else prompt, Hue.YELLOW)


def _arrival(model: Model) -> str:
    if model.display.hotseat:
        return f"{model.home} and {model.away} take turns at this keyboard."
    if model.against_computer and model.display.level:
        return f"You play the computer, at level {model.display.level}."
    is_unproved = model.peer and model.peer.sealed and not model.peer.verified
    doubt = " The call is sealed, but nothing proves who it is." if is_unproved else ""
    guest = " as a guest" if model.peer and model.peer.guest else ""
    origin = f", from {model.status.origin}" if model.status and model.status.origin else ""
    where = "connected" if model.on_network else "on the line"
    return f"{model.away} is {where}{guest}{origin}.{doubt}"


def _verdict(model: Model, game: Game) -> Message:
    text = views.played(game).result
    if game.result and game.result.winner == "home" and game.seated and not model.display.hotseat:
        return Message(f"{text} You win!", Hue.GREEN)
    return Message(text, Hue.YELLOW)
