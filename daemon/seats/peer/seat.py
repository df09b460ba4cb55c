"""A line's way into the hall for a station. A recording notes each call of its methods."""

import logging
from collections.abc import Callable

from msgspec import Struct

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall import admission
from teled.daemon.hall.hall import Hall
from teled.daemon.line import endings
from teled.daemon.line.endings import Ending
from teled.daemon.line.io import Evict, Input, News
from teled.daemon.line.session import Carrier
from teled.daemon.line.settings import LineSettings
from teled.daemon.seats.causes import cause_of, turned_away
from teled.daemon.seats.peer.channel import Channel
from teled.daemon.seats.peer.chat import ChatStreams
from teled.daemon.seats.peer.presence import PeerPresence
from teled.daemon.seats.secret import Secret
from teled.daemon.store import origins
from teled.daemon.store.database import StorageFailed
from teled.daemon.store.users import User
from teled.wire import messages
from teled.wire.kinds import MAX_NAME
from teled.wire.link import NONCE_SIZE
from teled.wire.messages import BadMessage, Parting
from teled.wire.seal import station_id

SLOW_BAUD = 1200  # and below
ANSWERED_RANK = 4  # no honest caller has as much

SAME_STATION = Ending(
    "wrong_peer", "both ends are the same station: give one its own --state-dir", Parting.WRONG_PEER
)

log = logging.getLogger(__name__)


class Meeting(Struct, frozen=True, omit_defaults=True):
    """What to do about a station that has named its key."""

    refusal: Ending | None = None
    demands_secret: bool = False
    may_guess: bool = True


class Outgoing(Struct, frozen=True, omit_defaults=True):
    """What the hall has for the station."""

    messages: tuple[bytes, ...] = ()
    chat: bytes = b""
    is_play: bool = False  # it keeps the call from being idle


class Reading(Struct, frozen=True, omit_defaults=True):
    """What came of a message."""

    refusal: Ending | None = None  # the call must end, and the message must get no receipt
    is_awaited: bool = False  # its receipt should go at once
    peer: schema.Peer | None = None  # set once, when the two ends are ready to play
    games: tuple[str, ...] = ()


class PeerSeat:
    """It serves one call after another. `tell_line` queues an input for the line."""

    # These are set by `meet`.
    _carrier: Carrier
    _channel: Channel
    _nonces: tuple[bytes, bytes]
    _must_prove: bool  # the secret, which it has not proved before

    def __init__(
        self,
        hall: Hall,
        settings: LineSettings,
        secret: Secret | None,
        tell_line: Callable[[Input], None],
    ) -> None:
        self._hall, self._room = hall, hall.room
        self._settings, self._secret, self._tell_line = settings, secret, tell_line
        self._presence: PeerPresence | None = None
        self._has_entered = self._was_ready = self._has_guessed = self._by_secret = False

    @property
    def presence(self) -> PeerPresence | None:
        return self._presence if self._has_entered else None

    def nonce(self) -> bytes:
        return self._room.entropy(NONCE_SIZE)

    def meet(self, key: bytes, carrier: Carrier, nonce: bytes, peer_nonce: bytes) -> Meeting:
        """Nothing is proved yet, so nothing is changed."""
        room, peer_id = self._room, station_id(key)
        self._carrier, self._nonces = carrier, (nonce, peer_nonce)
        self._has_entered = self._was_ready = self._has_guessed = self._by_secret = False
        try:
            if refusal := self._refusal(peer_id):
                return Meeting(refusal)
            is_slow = carrier.baud <= SLOW_BAUD and self._settings.medium in ("modem", "cable")
            self._channel = Channel(room, lambda: self._tell_line(News()), is_slow=is_slow)
            user = User(peer_id, "station", "")
            self._presence = PeerPresence(self._hall, user, self._channel, self._evict)
            self._presence.greet(self._rank)
            proofs = room.store.users.proofs(peer_id)
        except StorageFailed as error:
            return Meeting(_storage_ending(error))
        # Only a verified key's holder can test a guess under it, and that one knows the secret.
        self._must_prove = self._secret is not None and self._secret.fingerprint not in proofs
        if not self._must_prove:
            return Meeting()
        return Meeting(None, True, self._hall.accounts.guesses.are_allowed(*self._guess, room.now))

    def _refusal(self, peer_id: str) -> Ending | None:
        carrier, users = self._carrier, self._room.store.users
        if peer_id == self._room.owner.id:
            return SAME_STATION
        if carrier.expected_peer not in (None, peer_id):
            return endings.WRONG_PEER
        if carrier.address and users.station_at(
            address := origins.dialled(carrier.address)
        ) not in (None, peer_id):
            why = (
                f"another station than before answered at {address}, so the call was refused;"
                f" if you expected that, run `teled forget {address}` and call again"
            )
            return Ending("key_changed", why, Parting.WRONG_PEER)
        why_not = (
            self._hall.admission.refusal(carrier.origin, peer_id) if carrier.incoming else None
        )
        return turned_away(why_not) if why_not else None

    @property
    def _rank(self) -> int:
        """The end that answered is the host. On a cable, one that takes strangers is."""
        is_public = (
            self._settings.guests or self._settings.ssh or self._room.settings.bot is not None
        )
        medium = self._settings.medium
        has_answered = medium == "listen" or (medium == "modem" and self._carrier.incoming)
        return (ANSWERED_RANK if has_answered else 2 if medium == "cable" else 0) + is_public

    @property
    def _guess(self) -> tuple[str, str]:
        """Its target and origin. Whoever answers is counted apart from those who call."""
        assert self._secret
        target, carrier = self._secret.fingerprint.hex(), self._carrier
        if carrier.incoming:
            return target, origins.source(carrier.origin) or ""
        address = origins.dialled(carrier.address or "")
        return f"{target} to {address}", address

    def guessing(self) -> bool:
        """Count a guess at the secret as wrong, until `sealed`. Give false if none is allowed."""
        guesses, now = self._hall.accounts.guesses, self._room.now
        if self._must_prove:
            if not guesses.are_allowed(*self._guess, now):
                return False
            guesses.count(*self._guess, now)
            self._has_guessed = True
        return True

    def sealed(self, by_secret: bool) -> None:
        self._by_secret = by_secret
        if self._has_guessed:
            self._hall.accounts.guesses.found_right(*self._guess, self._room.now)

    def _enter(self, presence: PeerPresence, greeting: messages.Greeting) -> Ending | None:
        room, carrier, rank = self._room, self._carrier, self._rank
        if refusal := self._refusal(presence.id):
            return refusal
        presence.is_host = (greeting.rank, presence.id) > (rank, room.owner.id)
        if presence.is_host and rank >= ANSWERED_RANK:
            raise BadMessage("a claim to be the host of a call that it placed")
        name, users = greeting.name.encode()[:MAX_NAME].decode(errors="ignore"), room.store.users
        with room.store.transaction():
            user = self._hall.accounts.vouched(presence.id, "station", name, carrier.origin)
            if presence.is_host and not user.visited:
                user = room.save_user(user, visited=True)
            if self._secret and self._by_secret:
                users.add_proof(user.id, self._secret.fingerprint)
            if carrier.address and not users.station_at(
                address := origins.dialled(carrier.address)
            ):
                users.set_station_at(address, user.id)
        presence.user, presence.origin = user, carrier.origin
        presence.peer = schema.Peer(user.id, user.name, False, True, bool(users.proofs(user.id)))
        presence.chat = ChatStreams(room.store, user.id, *self._nonces)
        self._hall.enter(presence)
        self._has_entered = True
        presence.greeted(greeting)
        return None

    def read(self, data: bytes) -> Reading:
        presence = self._presence
        assert presence
        if self._has_entered and self._room.present.get(presence.id) is not presence:
            return Reading(endings.kept_out(admission.REPLACED))
        try:
            message = messages.decode(data)
            if self._has_entered:
                presence.read(message)
            elif not isinstance(message, messages.Greeting):
                raise BadMessage(f"{type(message).__name__} before its Greeting")
            elif refusal := self._enter(presence, message):
                return Reading(refusal)
        except BadMessage as error:
            return Reading(endings.broke_protocol(str(error)))
        except StorageFailed as error:
            return Reading(_storage_ending(error))
        except ApiError as error:
            return Reading(endings.kept_out(error.message))
        is_awaited, self._channel.wants_prompt_receipt = self._channel.wants_prompt_receipt, False
        if self._was_ready or not presence.is_ready:
            return Reading(is_awaited=is_awaited)
        self._was_ready = True
        return Reading(peer=presence.peer, games=presence.games)

    def open(self) -> Ending | None:
        try:
            if self._is_here:
                assert self._presence
                self._presence.open()
        except StorageFailed as error:
            return _storage_ending(error)
        return None

    def read_chat(self, data: bytes) -> Ending | None:
        if not (self._presence and self._is_here):
            return endings.kept_out(admission.REPLACED)
        try:
            self._presence.read_chat(data)
        except StorageFailed as error:
            return _storage_ending(error)
        return None

    def outgoing(self, may_chat: bool) -> Outgoing:
        if self._presence is None:
            return Outgoing()
        is_play, self._channel.has_play = self._channel.has_play, False
        chat = self._presence.chat.take() if may_chat and self._is_here else b""
        return Outgoing(tuple(self._channel.take()), chat, is_play)

    def delivered(self, message_count: int, chat_bytes: int) -> Ending | None:
        try:
            if self._presence and self._is_here:
                self._channel.note_delivered(message_count)
                self._presence.chat.note_delivered(chat_bytes)
        except StorageFailed as error:
            return _storage_ending(error)
        return None

    def warn(self, text: str) -> None:
        if self._presence:
            self._presence.notify(text)

    def stop_play(self, ending: Ending) -> None:
        if self._presence and self._is_here:
            self._channel.pay_done()
            self._hall.stop_play(self._presence, cause_of(ending))

    def leave(self, ending: Ending) -> bool:
        """Give whether something is left that another call could finish."""
        presence, was_here, self._presence = self._presence, self._is_here, None
        if presence is None:
            return False
        is_unfinished = was_here and presence.is_unfinished
        self._hall.leave(presence, ending.reason, cause_of(ending))
        presence.close()
        if was_here and (size := presence.chat.unsent):
            log.warning("%d bytes of chat did not arrive: the next call will deliver them", size)
        return is_unfinished

    @property
    def _is_here(self) -> bool:
        presence = self._presence
        return presence is not None and self._room.present.get(presence.id) is presence

    def _evict(self, why: str) -> None:
        self._tell_line(Evict(why))


def _storage_ending(error: StorageFailed) -> Ending:
    return Ending(error.name, error.message, Parting.STORAGE_FAILED)
