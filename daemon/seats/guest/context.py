"""All that a caller's session can reach, whether the caller proves to be a guest or a peer.

A recording notes each call that a session makes to its seats or its seal, with the result. So a
line replays with no hall and no keys. Their methods therefore take and give only plain values.
"""

from collections.abc import Callable
from dataclasses import dataclass

from teled.daemon.line.io import Output
from teled.daemon.line.settings import LineSettings
from teled.daemon.seats.guest.seat import GuestSeat
from teled.daemon.seats.peer.seat import PeerSeat
from teled.daemon.seats.peer.session import WireSession, WireStart
from teled.wire.seal import Seal


@dataclass(frozen=True, slots=True)
class Context:
    settings: LineSettings
    emit: Callable[[Output], None]
    peer: PeerSeat
    guest: GuestSeat
    seal: Seal

    def wire_session(self, start: WireStart, now: float) -> WireSession:
        return WireSession(self.settings, self.emit, self.peer, self.seal, start, now)
