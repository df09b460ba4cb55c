"""What the SYSTEM MESSAGE box says."""

from typing import NamedTuple

from teled.daemon.api.schema import Result
from teled.daemon.terminal import views
from teled.daemon.terminal.desk import ON_HOOK, Desk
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


def system_message(desk: Desk, prompt: str) -> Message:
    """`prompt` is the view's, for when home can move."""
    if desk.asking:
        quits_for_good = desk.asking == "f6" and desk.console.demo_number
        keeps = desk.unfinished and desk.asking in ("f6", "ctrl d") and not quits_for_good
        after = _KEPT if keeps else "Any other key cancels."
        return Message(f"{_QUESTIONS[desk.asking]} {after}", Hue.RED)
    if desk.notice and desk.status:
        return Message(_sentence(desk.notice), Hue.RED)
    return _in_a_call(desk, prompt) if desk.connected else _without_a_call(desk)


def farewell(desk: Desk, *, hung_up: bool) -> str:
    """What is left on the terminal after quitting."""
    if desk.console.demo_number:
        return ""
    kept = f"The game with {desk.away} is kept for the next call." if desk.unfinished else ""
    return f"{'Hung up.' if hung_up else ''} {kept}".strip()


def _without_a_call(desk: Desk) -> Message:
    if desk.state == "ringing":
        caller = f" {desk.caller} is calling." if desk.caller else ""
        return Message(f"RING!{caller} Press Enter to answer.", Hue.YELLOW)
    fault = _sentence(desk.status.message) if desk.status and desk.status.message else ""
    if desk.state == "waiting":
        return Message(fault, banner="WAITING FOR OPPONENT")
    message = _STATES.get(desk.state, Message(_sentence(desk.state.replace("_", " "))))
    if desk.state not in ON_HOOK:
        return message
    if desk.peer_hung_up:
        message = Message(fault or "The opponent hung up.", Hue.YELLOW)
    elif fault:
        message = Message(fault, Hue.RED)
    elif desk.can_answer:
        message = Message("The cable is idle.")
    elif desk.state == "idle" and desk.console.demo_number:
        message = Message(f"Dial {desk.console.demo_number} to call again.")
    sentences = (
        _verdict(desk, desk.game.result).text if desk.game and desk.game.result else "",
        message.text,
        _KEPT if desk.unfinished else "",
        "Press Enter to connect." if desk.can_answer else "",
    )
    return message._replace(text=" ".join(filter(None, sentences)))


def _in_a_call(desk: Desk, prompt: str) -> Message:
    game = desk.game
    if game is None:
        return Message(f"{desk.away} is on the line. Press F3 to go first, or F4 to go second.")
    if game.result:
        verdict = _verdict(desk, game.result)
        return verdict._replace(text=f"{verdict.text} F8 resets the board.")
    if game.disputed:
        why = _sentence(game.disputed)
        return Message(f"The two ends disagree. {why} F8 abandons the game.", Hue.RED)
    if game.suspended:
        owner = views.player(game.peer.name, "another caller")
        return Message(f"This game waits for {owner}. F3 or F4 starts a new one.")
    if desk.view_error:
        return Message(desk.view_error, Hue.RED)
    if desk.shares_letters and desk.chatting:
        turn = "Your move." if desk.on_turn else f"{desk.away} to move."
        return Message(f"{turn} You are typing chat: F2 returns to the board.", Hue.CYAN)
    if not desk.on_turn or desk.move_sent:
        return Message(f"Waiting for {desk.away} to move.")
    return Message(f"{desk.home}: {prompt}" if desk.console.hotseat else prompt, Hue.YELLOW)


def _verdict(desk: Desk, result: Result) -> Message:
    reason = result.reason.replace("_", " ")
    if result.reason == "abandoned":
        return Message("The game was abandoned.")
    if result.winner is None:
        return Message(f"A DRAW: {reason}.", Hue.YELLOW)
    if result.winner == "away":
        return Message(f"{desk.away} WINS: {reason}.", Hue.YELLOW)
    winner = f"{desk.home} WINS" if desk.console.hotseat else "YOU WIN"
    return Message(f"{winner}: {reason}.", Hue.GREEN)


def _sentence(text: str) -> str:
    """Errors come as clauses. One that starts with a path or a square keeps its case."""
    if text.partition(" ")[0].isalpha():
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!")) else f"{text}."
