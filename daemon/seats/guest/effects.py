"""What a guest's session has its shell do: check a password, or the line's secret."""

from typing import Literal

from msgspec import Struct

from teled.daemon.core.effects import Effect


class Hidden(Struct, dict=True):
    """Text that must reach no log or recording. It is no field, so it is never encoded or shown."""

    @classmethod
    def of(cls, text: str) -> "Hidden":
        hidden = cls()
        vars(hidden)["text"] = text
        return hidden

    def reveal(self) -> str:
        return str(vars(self)["text"])


Refused = Literal["wrong", "too_many_guesses", "unreadable"]


class Admitted(Struct, frozen=True):
    """Who a guest is, and what became of the name."""

    id: str
    name: str  # as it was first typed
    standing: Literal["known", "newly_kept", "not_kept", "no_room"]


class CheckSecret(Effect[Refused | None], frozen=True):
    """Whether a guest has typed the line's secret. The result is why not, or None."""

    typed: Hidden
    origin: str | None
    now: float


class SignIn(Effect[Admitted | Refused], frozen=True):
    """Check a kept name's password. A free name gets `new_id`, and is kept if it has a password."""

    name: str
    password: Hidden
    new_id: str
    origin: str | None
    now: float
