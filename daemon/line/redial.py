"""When the caller of a broken game tries again."""

from msgspec import Struct, structs

from teled.daemon.api.methods import Dial

FIRST_DELAY_S = 2.0  # the far modem needs S10 to notice the loss, and a moment to reset
GROWTH = 3
LONGEST_DELAY_S = 120.0


class Redial(Struct, frozen=True):
    """A run of attempts to reach the same peer."""

    dial: Dial
    peer: str
    tries: int = 0  # made so far
    at: float | None = None  # when the next is due; None while one is under way

    def rescheduled(self, allowed: int, now: float) -> "Redial | None":
        """With the next attempt timed, or None if they have run out."""
        if self.tries >= allowed:
            return None
        delay = min(FIRST_DELAY_S * GROWTH ** min(self.tries, 8), LONGEST_DELAY_S)
        return structs.replace(self, at=now + delay)

    def begun(self) -> "Redial":
        return structs.replace(self, tries=self.tries + 1, at=None)
