"""Finding out who is at the other end: greetings, then proofs.

Where the link's format allows it, each end first sends only the digest of its greeting. A peer that
has met it looks the greeting up, and any other asks for it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from hmac import compare_digest

from teled.daemon.api.schema import Peer
from teled.daemon.core.effects import KeepGreeting, LoadGreeting, Perform, ProveKey, ProveSecret
from teled.daemon.core.session.chat import clean_line
from teled.daemon.line.settings import Settings
from teled.wire import messages
from teled.wire.digests import challenge, greeting_digest
from teled.wire.greeting import Feature, Greeting
from teled.wire.messages import BadMessage, Proof
from teled.wire.seal import station_id

FEATURES = Feature.OFFERS | Feature.CLOCKS | Feature.RESUMED_CHAT | Feature.NORMAL_SECRET


class NotAuthorized(Exception):
    """The peer failed a proof, or wants one that this end cannot give."""


@dataclass(frozen=True, slots=True)
class Parties:
    """The two ends of a call, once the far one has proved itself."""

    name: str
    nonce: bytes
    peer: Peer
    peer_nonce: bytes
    games: dict[str, int]  # those that both have, with the latest rules that both have
    features: int  # those that both have


def own_greeting(settings: Settings) -> Greeting:
    """What this station says of itself."""
    features = FEATURES | (Feature.SECRET if settings.has_secret else 0)
    games = tuple(
        (name, version)
        for name in settings.game_names
        for version in (*sorted(settings.earlier_rules.get(name, ())), settings.games[name])
    )
    return Greeting(settings.name, settings.key, games, features)


class Handshake:
    """Takes the peer's messages until `parties` is set. Raises NotAuthorized or BadMessage."""

    def __init__(
        self, perform: Perform, own: Greeting, nonce: bytes, peer_nonce: bytes, *, short: bool
    ) -> None:
        self._perform = perform
        self._own, self._nonce, self._peer_nonce = own, nonce, peer_nonce
        self._short = short
        self._theirs: Greeting | None = None
        self._their_proof: Proof | None = None  # it comes early from a peer that has met this end
        self._asked = False  # for their greeting
        self._sent_greeting = not short
        self._sent_proof = False
        self.parties: Parties | None = None

    def first_message(self) -> messages.Message:
        if self._short:
            return messages.ShortGreeting(greeting_digest(messages.encode(self._own)))
        return self._own

    def read(self, message: messages.Message) -> Iterator[messages.Message]:
        """Take a message, and give those to send."""
        match message:
            case messages.ShortGreeting(digest) if not (self._theirs or self._asked):
                known = self._perform(LoadGreeting(digest))
                if known and isinstance(theirs := messages.decode(known), Greeting):
                    yield from self._greeted(theirs)
                else:
                    self._asked = True
                    yield messages.SendGreeting()
            case messages.SendGreeting() if not self._sent_greeting:
                self._sent_greeting = True
                yield self._own
            case Greeting() if self._theirs is None:
                yield from self._greeted(message)
            case Proof() if (self._theirs or self._asked) and self._their_proof is None:
                self._their_proof = message
            case _:
                raise BadMessage(f"{type(message).__name__} out of place")
        if self._theirs and self._their_proof:
            yield from self._verify(self._theirs, self._their_proof)

    def _greeted(self, theirs: Greeting) -> Iterator[Proof]:
        own = self._own
        if own.features & ~theirs.features & Feature.SECRET:
            raise NotAuthorized("the other end has no secret: it needs the same --secret-file")
        if theirs.features & ~own.features & Feature.SECRET:
            raise NotAuthorized("the other end wants a secret: this one needs its --secret-file")
        self._theirs = theirs
        proofs = self._sign(theirs, self._nonce, self._peer_nonce)
        # Unicode can spell one secret in several ways. A peer that does not bring it to the normal
        # form shows by its own proof which spelling it holds, so this end's proof waits for that.
        if len(proofs) == 1 or theirs.features & Feature.NORMAL_SECRET:
            self._sent_proof = True
            yield proofs[0]

    def _verify(self, theirs: Greeting, proof: Proof) -> Iterator[Proof]:
        expected = self._sign(theirs, self._peer_nonce, self._nonce)
        right = [compare_digest(proof.secret, each.secret) for each in expected]
        if not any(right):
            raise NotAuthorized("the two ends hold different secrets: compare their --secret-file")
        key = self._own.key and theirs.key  # a shared key takes one from each end
        if key and not (expected[0].key and compare_digest(proof.key, expected[0].key)):
            raise NotAuthorized("the other end is not the station that it claims to be")
        if not self._sent_proof:
            yield self._sign(theirs, self._nonce, self._peer_nonce)[right.index(True)]
        if self._asked and key:
            self._perform(KeepGreeting(messages.encode(theirs)))
        # With no key it gets an id that no other call will have, and so can resume nothing.
        peer_id = station_id(key or self._nonce + self._peer_nonce)
        self.parties = Parties(
            name=self._own.name,
            nonce=self._nonce,
            peer=Peer(peer_id, clean_line(theirs.name)),
            peer_nonce=self._peer_nonce,
            games=dict(game for game in self._own.games if game in theirs.games),
            features=self._own.features & theirs.features,
        )

    def _sign(self, theirs: Greeting, prover: bytes, verifier: bytes) -> list[Proof]:
        """A proof for each spelling of the secret, the normal form first."""
        text, key = challenge(prover, verifier), self._own.key and theirs.key
        by_key = self._perform(ProveKey(key, text)) if key else b""
        has_secret = self._own.features & Feature.SECRET
        by_secret = self._perform(ProveSecret(text)) if has_secret else (b"",)
        return [Proof(by_key, each) for each in by_secret]
