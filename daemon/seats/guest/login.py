"""The private parts of a guest's call, which are never recorded: signing in, and a new password."""

from dataclasses import replace as with_changes

from msgspec.structs import replace

from teled.daemon.api.errors import ApiError
from teled.daemon.line.deadlines import earliest
from teled.daemon.line.endings import Ending
from teled.daemon.line.io import KnownTerminal, Log
from teled.daemon.line.session import Carrier, Stage
from teled.daemon.screen.wording import sentence
from teled.daemon.seats.causes import turned_away
from teled.daemon.seats.guest.context import Context
from teled.daemon.seats.guest.conversation import Conversation
from teled.daemon.seats.guest.questions import Dialogue, Prompt, Questions, TooManyTries
from teled.daemon.seats.guest.start import GuestStart
from teled.daemon.seats.guest.terminal.device import GuestTerminal
from teled.daemon.table.actions import told_to_caller

LOGIN_S = 60.0  # for all the questions

TOO_SLOW = Ending("no_opponent", f"a caller at a terminal did not sign in within {LOGIN_S:.0f} s")

# A terminal that does not know the probe's question or Telnet's offer prints them.
_WIPE = "\r" + " " * 12 + "\r\r\n"


class Login(Conversation):
    """With `before`, from which the guest's session was made, it is a change of password."""

    is_private = True

    def __init__(
        self,
        context: Context,
        carrier: Carrier,
        terminal: GuestTerminal,
        now: float,
        before: GuestStart | None = None,
    ) -> None:
        super().__init__(context, carrier, terminal, now)
        self.stage, self.peer = (Stage.OPEN, before.peer) if before else (Stage.GREETING, None)
        self._questions = Questions(self._seat, terminal, self._printer)
        self._dialogue = self._change_password(before) if before else self._sign_in()
        self._has_begun = False
        self._prompt: Prompt | None = None  # while an answer is awaited
        self._start: GuestStart | None = None  # once the dialogue is over
        self._time_up_at: float | None = now + LOGIN_S

    @property
    def successor(self) -> GuestStart | None:
        """All that was said in private has left before the guest's session begins."""
        if self._start is None or self.ending or self.terminal.output.waiting:
            return None
        return replace(self._start, terminal=self.terminal.traits)

    # The dialogues

    def _sign_in(self) -> Dialogue[GuestStart]:
        seat, carrier = self._seat, self._carrier
        known = carrier.terminal or KnownTerminal()
        seat.begin(carrier)
        if known.is_vouched_for:
            signed_in = seat.vouch(known.name)
        else:
            if self._context.settings.has_secret and carrier.terminal is None:
                yield from self._questions.secret(carrier.origin)
            signed_in = yield from self._questions.sign_in(known.name)
        peer = seat.enter(known.is_sealed)
        self._context.emit(Log("info", f"connected to the guest {peer.name!r} ({peer.id})"))
        if carrier.terminal:  # ssh gives the caller's own account name, which is not for recording
            carrier = with_changes(carrier, terminal=replace(known, name=peer.name))
        return GuestStart(carrier, self.terminal.traits, peer, signed_in.is_kept)

    def _change_password(self, before: GuestStart) -> Dialogue[GuestStart]:
        is_set, why = False, ""
        try:
            is_set = yield from self._questions.change_password(before.peer.name)
        except ApiError as error:
            why = f"{sentence(told_to_caller(error).message)} "
        notice = why + ("Your password is set." if is_set else "Nothing was changed.")
        self._printer.say(notice)
        return replace(before, is_kept=before.is_kept or is_set, stage=Stage.OPEN, notice=notice)

    # Running one

    @property
    def _own_deadline(self) -> float | None:
        if not self._has_begun:
            return earliest((self.terminal.deadline, self.terminal.awaited_until))
        return earliest((self.terminal.deadline if self._prompt else None, self._time_up_at))

    def _proceed(self, now: float) -> None:
        terminal = self.terminal
        if self._time_up_at is not None and now >= self._time_up_at:
            self._end(TOO_SLOW, now, "That took too long.")
        elif not self._has_begun:
            self._begin(now)
        elif self._prompt:
            self._press(terminal.take_keys(now), now)
        elif self._start is None:
            self._answer("", now)  # the hall may have finished
        self._printer.show_prompt()

    def _begin(self, now: float) -> None:
        """Ask the first question once the terminal has answered the probe, or the guest types."""
        terminal = self.terminal
        if self.peer is None and (why := self._seat.refusal(self._carrier.origin)):
            self._end(turned_away(why), now)
            return
        is_vouched_for = self._carrier.terminal and self._carrier.terminal.is_vouched_for
        keys = [] if is_vouched_for else terminal.take_keys(now)  # which are for the session
        has_answered = terminal.probe.speaks_ansi and not terminal.sends_lines
        if keys or has_answered or now >= terminal.awaited_until:
            self._has_begun = True
            terminal.write(_WIPE if terminal.awaited_until else "")
            self._answer(None, now)
            self._press(keys, now)

    def _press(self, keys: list[str], now: float) -> None:
        for key in keys:
            self.active_at = now
            if self._prompt and (line := self._printer.press(key)) is not None:
                self._answer(line, now)

    def _answer(self, line: str | None, now: float) -> None:
        """Run the dialogue up to its next question. None starts it."""
        self._printer.stop_asking()
        self._prompt = None
        try:
            prompt = next(self._dialogue) if line is None else self._dialogue.send(line)
        except StopIteration as done:
            self._start = done.value
            self._time_up_at = None
        except TooManyTries as error:
            ending = Ending("not_authorized", f"refused a guest: too many tries at {error}")
            self._end(ending, now, "That is wrong too.")
        else:
            if prompt:
                self._ask(prompt)

    def _ask(self, prompt: Prompt) -> None:
        terminal, is_hidden = self.terminal, prompt is not Prompt.NAME
        if prompt is Prompt.PASSWORD and terminal.guess.may_be_commodore:
            self._printer.say("ON A COMMODORE, FIRST PRESS DEL.")  # which shows what it is
        if is_hidden and terminal.sends_lines:
            self._printer.say("Your program may show what you type.")
        terminal.ask_more()
        self._prompt = prompt
        self._printer.ask(prompt.value, hiding=is_hidden)
        self._printer.show_prompt()
