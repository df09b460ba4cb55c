"""What a guest is asked in private: the line's secret, a name and a password, or a new password.

Each dialogue is a generator. It yields a prompt and is sent the answer, or yields None to wait for
the hall.
"""

from collections.abc import Generator
from contextlib import suppress
from enum import Enum
from typing import TypeAlias, TypeVar

from teled.daemon.api.errors import ApiError
from teled.daemon.hall.accounts import TOO_MANY_GUESSES
from teled.daemon.screen.wording import sentence
from teled.daemon.seats.guest.seat import GuestSeat, SignedIn
from teled.daemon.seats.guest.terminal.codings import PETSCII
from teled.daemon.seats.guest.terminal.device import GuestTerminal
from teled.daemon.seats.guest.terminal.printer import Printer
from teled.daemon.table.actions import told_to_caller
from teled.games.text import clean_line

MAX_TRIES = 3  # wrong secrets and passwords in one call
ANOTHER_NAME = "new"  # typed at a kept name's password, this goes back to the name

_USE_OF_A_CODE = "As a password, it gets you back to your game for ten minutes after a break."


class Prompt(Enum):
    """Callers' scripts wait for these."""

    SECRET = "Secret: "
    NAME = "Name: "
    PASSWORD = "Password: "
    AGAIN = "Again: "
    OLD_PASSWORD = "Old password: "


T = TypeVar("T")
Dialogue: TypeAlias = Generator[Prompt | None, str, T]


class TooManyTries(Exception):
    """The call must end. The message says at what, and names nobody."""


class Questions:
    def __init__(self, seat: GuestSeat, terminal: GuestTerminal, printer: Printer) -> None:
        self._seat, self._terminal, self._say = seat, terminal, printer.say
        self._tries = 0

    def secret(self, origin: str | None) -> Dialogue[None]:
        while True:
            if typed := (yield Prompt.SECRET):
                if any(self._seat.is_secret(each, origin) for each in self._readings(typed)):
                    return
                self._count_try("That is not this line's secret.", "the secret")

    def sign_in(self, usual_name: str) -> Dialogue[SignedIn]:
        """`usual_name` is taken if none is typed. Raises ApiError if guesses must wait."""
        if usual_name := self._if_allowed(usual_name):
            self._say(f"Return alone gives the name {usual_name}.")
        while True:
            if not (name := clean_line((yield Prompt.NAME)) or usual_name):
                continue
            try:
                if signed_in := (yield from self._sign_in_as(name)):
                    return signed_in
            except ApiError as error:
                if error.message == TOO_MANY_GUESSES:
                    raise
                self._say(sentence(told_to_caller(error).message))

    def change_password(self, name: str) -> Dialogue[bool]:
        """Gives whether there is a new one. Raises ApiError."""
        if self._seat.has_password():
            while typed := (yield Prompt.OLD_PASSWORD):
                if (yield from self._check(name, typed)):
                    break
                self._count_try("Wrong password.", "a password")
            else:
                return False
        self._say("Type a new password. Return alone changes nothing.")
        if password := (yield from self._new_password()):
            self._seat.set_password(password)
            yield from self._outcome()
        return bool(password)

    def _if_allowed(self, name: str) -> str:
        with suppress(ApiError):
            self._seat.standing(name := clean_line(name))
            return name
        return ""

    def _sign_in_as(self, name: str) -> Dialogue[SignedIn | None]:
        """None asks for another name."""
        standing = self._seat.standing(name)
        if standing == "new":
            return (yield from self._take_new_name(name))
        if standing == "held":
            self._say("That name is held. If it is yours, type your code. If not, press Return.")
        while True:
            typed = yield Prompt.PASSWORD
            if standing == "held" and not typed:
                return self._pass_through(name, self._seat.new_code())
            if typed and (signed_in := (yield from self._check(name, typed))):
                self._say(f"Welcome back, {signed_in.name}.")
                return signed_in
            if typed.lower() == ANOTHER_NAME:
                return None
            why = f"Wrong password. If that name is not yours, type {ANOTHER_NAME}."
            self._count_try(why, "a password")

    def _take_new_name(self, name: str) -> Dialogue[SignedIn]:
        code = self._seat.new_code()
        self._say(f"{name} is a new name here.")
        self._say("A password keeps it and your games. Return alone sets none.")
        if self._terminal.suits_full_screen:  # which would wipe it out later
            self._say(f"With none, note your code: {code}. {_USE_OF_A_CODE}")
        if not (password := (yield from self._new_password())):
            return self._pass_through(name, code)
        self._seat.register(name, password)
        signed_in = yield from self._outcome()
        self._say(f"Hello, {signed_in.name}. The name is now yours.")
        return signed_in

    def _pass_through(self, name: str, code: str) -> SignedIn:
        signed_in = self._seat.pass_through(name, code)
        self._say(f"Hello, {signed_in.name}.")
        self._say(f"Your code is {code}. {_USE_OF_A_CODE}")
        return signed_in

    def _new_password(self) -> Dialogue[str]:
        while (password := (yield Prompt.PASSWORD)) and password != (yield Prompt.AGAIN):
            self._say("Those two differ. Try once more.")
        return password

    def _check(self, name: str, typed: str) -> Dialogue[SignedIn | None]:
        for password in self._readings(typed):
            self._seat.check_password(name, password)
            try:
                return (yield from self._outcome())
            except ApiError as error:
                if error.name != "not_authorized":
                    raise
        return None

    def _outcome(self) -> Dialogue[SignedIn]:
        while (signed_in := self._seat.outcome()) is None:
            yield None
        return signed_in

    def _readings(self, typed: str) -> list[str]:
        """A Commodore's small letters are taken for capitals until it shows what it is.

        So a password in one case may have been read the other way, now or when it was set.
        """
        guess = self._terminal.guess
        is_commodore = guess.may_be_commodore or guess.for_input is PETSCII
        is_unsure = is_commodore and (typed.isupper() or typed.islower())
        return [typed, typed.swapcase()] if is_unsure else [typed]

    def _count_try(self, why: str, what: str) -> None:
        self._tries += 1
        if self._tries >= MAX_TRIES:
            raise TooManyTries(what)
        self._say(why)
