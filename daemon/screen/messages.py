"""What the SYSTEM MESSAGE box says."""

from typing import NamedTuple

from teled.daemon.api.schema import Result
from teled.daemon.screen import views
from teled.daemon.screen.model import ON_HOOK, Model
from teled.games.view import Hue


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
_QUESTIONS = {
    "f6": "Press F6 again to quit and hang up.",
    "f8": "Press F8 again to abandon this game for good.",
    "ctrl d": "Press ^D again to hang up.",
    "ctrl r": "Press ^R again to resign.",
}
_KEPT = "The game is kept for the next call."


def system_message(model: Model, prompt: str) -> Message:
    """`prompt` is the view's, for when home can move."""
    if model.asking:
        quits_for_good = model.asking == "f6" and model.display.demo_number
        keeps = model.unfinished and model.asking in ("f6", "ctrl d") and not quits_for_good
        after = _KEPT if keeps else "Any other key cancels."
        return Message(f"{_QUESTIONS[model.asking]} {after}", Hue.RED)
    if model.notice and model.status:
        return Message(_sentence(model.notice), Hue.RED)
    return _in_a_call(model, prompt) if model.connected else _without_a_call(model)


def farewell(model: Model, *, hung_up: bool) -> str:
    """What is left on the terminal after quitting."""
    if model.display.demo_number:
        return ""
    kept = f"The game with {model.away} is kept for the next call." if model.unfinished else ""
    return f"{'Hung up.' if hung_up else ''} {kept}".strip()


def _without_a_call(model: Model) -> Message:
    if model.state == "ringing":
        caller = f" {model.caller} is calling." if model.caller else ""
        return Message(f"RING!{caller} Press Enter to answer.", Hue.YELLOW)
    fault = _sentence(model.status.message) if model.status and model.status.message else ""
    if model.state == "waiting":
        return Message(fault, banner="WAITING FOR OPPONENT")
    message = _STATES.get(model.state, Message(_sentence(model.state.replace("_", " "))))
    if model.state not in ON_HOOK:
        return message
    if model.peer_hung_up:
        message = Message(fault or "The opponent hung up.", Hue.YELLOW)
    elif fault:
        message = Message(fault, Hue.RED)
    elif model.can_answer:
        message = Message("The cable is idle.")
    elif model.state == "idle" and model.display.demo_number:
        message = Message(f"Dial {model.display.demo_number} to call again.")
    sentences = (
        _verdict(model, model.game.result).text if model.game and model.game.result else "",
        message.text,
        _KEPT if model.unfinished else "",
        "Press Enter to connect." if model.can_answer else "",
    )
    return message._replace(text=" ".join(filter(None, sentences)))


def _in_a_call(model: Model, prompt: str) -> Message:
    game = model.game
    if game is None:
        return Message(f"{model.away} is on the line. Press F3 to go first, or F4 to go second.")
    if game.result:
        verdict = _verdict(model, game.result)
        return verdict._replace(text=f"{verdict.text} F8 resets the board.")
    if game.disputed:
        why = _sentence(game.disputed)
        return Message(f"The two ends disagree. {why} F8 abandons the game.", Hue.RED)
    if game.suspended:
        owner = views.player(game.peer.name, "another caller")
        return Message(f"This game waits for {owner}. F3 or F4 starts a new one.")
    if model.view_error:
        return Message(model.view_error, Hue.RED)
    if model.shares_letters and model.chatting:
        turn = "Your move." if model.on_turn else f"{model.away} to move."
        return Message(f"{turn} You are typing chat: F2 returns to the board.", Hue.CYAN)
    if not model.on_turn or model.move_sent:
        return Message(f"Waiting for {model.away} to move.")
    return Message(f"{model.home}: {prompt}" if model.display.hotseat else prompt, Hue.YELLOW)


def _verdict(model: Model, result: Result) -> Message:
    reason = result.reason.replace("_", " ")
    if result.reason == "abandoned":
        return Message("The game was abandoned.")
    if result.winner is None:
        return Message(f"A DRAW: {reason}.", Hue.YELLOW)
    if result.winner == "away":
        return Message(f"{model.away} WINS: {reason}.", Hue.YELLOW)
    winner = f"{model.home} WINS" if model.display.hotseat else "YOU WIN"
    return Message(f"{winner}: {reason}.", Hue.GREEN)


def _sentence(text: str) -> str:
    """Errors come as clauses. One that starts with a path or a square keeps its case."""
    if text.partition(" ")[0].isalpha():
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!")) else f"{text}."
