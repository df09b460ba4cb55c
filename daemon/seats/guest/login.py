"""Asks a guest for the line's secret if it has one, then for a name and a password.

What is typed in secret goes straight to the shell, which judges it. Nothing here depends on it,
beyond whether there was any, so a recording replays without it.
"""

from enum import Enum

from teled.daemon.api.schema import Peer
from teled.daemon.core.effects import Entropy
from teled.daemon.core.session.chat import clean_line
from teled.daemon.line.endings import Ending
from teled.daemon.line.session import Carrier, Context
from teled.daemon.seats.guest.effects import Admitted, CheckSecret, Hidden, Refused, SignIn
from teled.daemon.seats.guest.terminal.device import GuestTerminal
from teled.daemon.seats.guest.terminal.printer import Printer

MAX_TRIES = 3  # wrong secrets and passwords in one call
MAX_NAME = 20  # characters
ID_BYTES = 12  # as in a station's id

# A terminal that does not know the probe's question or Telnet's offer prints them.
_WIPE = "\r" + " " * 12 + "\r"

_REFUSALS: dict[Refused, str] = {
    "wrong": "That name is taken: wrong password.",
    "too_many_guesses": "Too many wrong guesses. Call again in ten minutes.",
    "unreadable": "That name cannot be checked now. Take another, or tell the owner.",
}
_STANDINGS = {
    "known": "Welcome back, {}.",
    "newly_kept": "Hello, {}. The name is now yours.",
    "not_kept": "Hello, {}.",
    "no_room": "Hello, {}. There is no room here to keep your name.",
}


class Question(Enum):
    """The values are prompts, on which callers' scripts wait."""

    SECRET = "Secret: "
    NAME = "Name: "
    PASSWORD = "Password: "


class Login:
    """It is finished once it has set `peer` or `refusal`."""

    def __init__(
        self, context: Context, carrier: Carrier, terminal: GuestTerminal, printer: Printer
    ) -> None:
        self.peer: Peer | None = None
        self.is_kept = False  # the guest can come back under this name
        self.greeting = ""
        self.refusal: Ending | None = None
        self.has_hidden_text = False  # in the line that is being typed
        self._context, self._origin = context, carrier.origin
        self._terminal, self._printer = terminal, printer
        self._question: Question | None = None  # None while the probe's answer is awaited
        self._name = ""
        self._tries = 0

    @property
    def deadline(self) -> float | None:
        """When to call `advance`."""
        return None if self._question else self._terminal.probe.awaited_until

    def advance(self, now: float) -> None:
        probe = self._terminal.probe
        if (probe.speaks_ansi and not self._terminal.sends_lines) or now >= probe.awaited_until:
            self.begin(has_typed=False)
        self._printer.show_prompt()

    def begin(self, *, has_typed: bool) -> None:
        """Ask the first question, unless that is done. The guest may be answering it already."""
        if self._question is None:
            self._terminal.write(_WIPE + "\r\n")
            first = Question.SECRET if self._context.settings.has_secret else Question.NAME
            self._ask(first, probing=not has_typed)

    def press(self, key: str, now: float) -> None:
        if self._question is None or (line := self._printer.press(key)) is None:
            return
        has_hidden_text, self.has_hidden_text = self.has_hidden_text, False
        if self._question is Question.NAME:
            self._name = clean_line(line)[:MAX_NAME].strip()
            self._ask(Question.PASSWORD if self._name else Question.NAME)
        elif self._question is Question.PASSWORD:
            self._sign_in(Hidden.of(line), now)
        elif has_hidden_text:
            self._check_secret(Hidden.of(line), now)
        else:
            self._ask(Question.SECRET)

    def _ask(self, question: Question, *, probing: bool = True) -> None:
        if question is Question.PASSWORD and not self._tries:
            self._printer.say("A password keeps your name and your game. Return alone sets none.")
        if question is Question.PASSWORD and self._terminal.guess.may_be_commodore:
            self._printer.say("ON A COMMODORE, FIRST PRESS DEL.")  # which shows what it is
        if question is not Question.NAME and self._terminal.sends_lines:
            self._printer.say("Your program may show what you type.")
        self._question = question
        if probing:
            self._terminal.ask_more()
        self._printer.ask(question.value, hiding=question is not Question.NAME)
        self._printer.show_prompt()

    def _check_secret(self, typed: Hidden, now: float) -> None:
        refused = self._context.perform(CheckSecret(typed, self._origin, now))
        if refused is None:
            self._ask(Question.NAME)
        else:
            why = "That is not this line's secret." if refused == "wrong" else _REFUSALS[refused]
            self._try_again(Question.SECRET, refused, why)

    def _sign_in(self, password: Hidden, now: float) -> None:
        new_id = self._context.perform(Entropy(ID_BYTES)).hex()
        outcome = self._context.perform(SignIn(self._name, password, new_id, self._origin, now))
        if not isinstance(outcome, Admitted):
            self._try_again(Question.NAME, outcome, _REFUSALS[outcome])
            return
        self._printer.stop_asking()
        self.peer = Peer(outcome.id, clean_line(outcome.name), guest=True)
        self.is_kept = outcome.standing in ("known", "newly_kept")
        self.greeting = _STANDINGS[outcome.standing].format(self.peer.name)

    def _try_again(self, question: Question, refused: Refused, why: str) -> None:
        self._printer.say(why)
        self._tries += 1
        if self._tries < MAX_TRIES and refused != "too_many_guesses":
            self._ask(question)
            return
        self._printer.stop_asking()
        what = "the secret" if question is Question.SECRET else f"the password of {self._name!r}"
        self.refusal = Ending("not_authorized", f"refused a guest: too many tries at {what}")
