"""Finding out who is at the other end: greetings, then proofs."""

from dataclasses import dataclass
from hmac import compare_digest

from teled.daemon.api.schema import Peer
from teled.daemon.core.effects import Perform, ProveKey, ProveSecret
from teled.daemon.core.session.chat import clean_line
from teled.daemon.core.settings import Settings
from teled.wire.digests import challenge, station_id
from teled.wire.greeting import Feature, Greeting
from teled.wire.messages import Proof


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


def own_greeting(settings: Settings) -> Greeting:
    """What this station says of itself."""
    features = Feature.SECRET if settings.has_secret else 0
    games = tuple(
        (name, version)
        for name, latest in settings.games.items()
        for version in (*sorted(settings.earlier_rules.get(name, ())), latest)
    )
    return Greeting(settings.name, settings.key, games, features)


class Handshake:
    """Two greetings and two nonces, from which each end's proof follows."""

    def __init__(
        self, perform: Perform, own: Greeting, nonce: bytes, theirs: Greeting, peer_nonce: bytes
    ) -> None:
        if own.features & ~theirs.features & Feature.SECRET:
            raise NotAuthorized("the other end has no secret: it needs the same --secret-file")
        if theirs.features & ~own.features & Feature.SECRET:
            raise NotAuthorized("the other end wants a secret: this one needs its --secret-file")
        self._perform = perform
        self._own, self._nonce = own, nonce
        self._theirs, self._peer_nonce = theirs, peer_nonce
        self._shared_with = own.key and theirs.key  # a shared key takes one from each end

    def proof(self) -> Proof:
        """This end's proof."""
        return self._sign(challenge(self._nonce, self._peer_nonce))

    def verify(self, proof: Proof) -> Parties:
        """Check the peer's proof; raises NotAuthorized."""
        expected = self._sign(challenge(self._peer_nonce, self._nonce))
        if not compare_digest(proof.secret, expected.secret):
            raise NotAuthorized("the two ends hold different secrets: compare their --secret-file")
        if self._shared_with and not (expected.key and compare_digest(proof.key, expected.key)):
            raise NotAuthorized("the other end is not the station that it claims to be")
        # With no key it gets an id that no other call will have, and so can resume nothing.
        peer_id = station_id(self._shared_with or self._nonce + self._peer_nonce)
        return Parties(
            name=self._own.name,
            nonce=self._nonce,
            peer=Peer(peer_id, clean_line(self._theirs.name)),
            peer_nonce=self._peer_nonce,
            games=dict(game for game in self._own.games if game in self._theirs.games),
        )

    def _sign(self, text: bytes) -> Proof:
        key = self._shared_with
        return Proof(
            key=b"" if key is None else self._perform(ProveKey(key, text)),
            secret=self._perform(ProveSecret(text)) if self._own.features & Feature.SECRET else b"",
        )
