"""The rules of draw offers and take-backs.

The side that asks also decides. The other side only consents, and then does nothing until it hears
the outcome. If the offer still stands when the consent arrives, the asker records the draw or the
take-back and says so. So nothing that was in flight is ever undone, and a move, a resignation or a
result that crosses an offer beats it.
"""

from msgspec import Struct
from msgspec.structs import replace

from teled.daemon.api.schema import OfferKind, PastOffer, Side
from teled.daemon.table import facts

MAX_TAKEBACKS = 1000  # in one game, since each makes its journal longer


class OpenOffer(Struct, frozen=True):
    """An offer that has not been answered, or to which the other side has only consented."""

    kind: OfferKind
    ply: int  # at which it was made
    place: int  # in `Offers.history`
    consented: bool = False


class Offers(Struct, frozen=True):
    """A game's offers. Both sides have one open only for a moment, after two have crossed."""

    open: dict[Side, OpenOffer] = {}  # by the side that asks
    declined: frozenset[tuple[Side, OfferKind]] = frozenset()  # since that side last moved
    history: tuple[PastOffer, ...] = ()

    def after_move(self, mover: Side) -> "Offers":
        """A move ends every offer but the mover's own offer of a draw."""
        if not (self.open or self.declined):
            return self
        kept = {side: o for side, o in self.open.items() if side == mover and o.kind == "draw"}
        return Offers(kept, self._declined_except(mover), self.history)

    def after(self, fact: facts.OfferFact | facts.Resumed, ply: int) -> "Offers":
        match fact:
            case facts.Resumed():
                # Away may never have heard that it was declined, so it may ask again.
                return Offers({}, self._declined_except("away"), self.history)
            case facts.Offered(asker, kind):
                opened = self.open | {asker: OpenOffer(kind, ply, len(self.history))}
                return Offers(opened, self.declined, (*self.history, PastOffer(kind, asker, ply)))
            case facts.Consented(asker) if offer := self.open.get(asker):
                return replace(self, open=self.open | {asker: replace(offer, consented=True)})
            case facts.Declined(asker, kind):
                others = {side: offer for side, offer in self.open.items() if side != asker}
                return Offers(others, self.declined | {(asker, kind)}, self._answered(asker, False))
            case facts.Drawn(asker) | facts.TakenBack(asker):
                return Offers({}, self.declined, self._answered(asker, True))
        return self

    def _declined_except(self, side: Side) -> frozenset[tuple[Side, OfferKind]]:
        return frozenset(pair for pair in self.declined if pair[0] != side)

    def _answered(self, asker: Side, accepted: bool) -> tuple[PastOffer, ...]:
        history = list(self.history)
        if offer := self.open.get(asker):
            answer = "accepted" if accepted else "declined"
            history[offer.place] = replace(history[offer.place], answer=answer)
        return tuple(history)
