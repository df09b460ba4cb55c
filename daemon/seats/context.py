"""All that a session can reach.

A recording notes each call that a session makes to its seats or its seal, with the result. So a
line replays with no hall and no keys. Their methods therefore take and give only plain values.
"""

from collections.abc import Callable
from dataclasses import dataclass

from teled.daemon.line.io import Output
from teled.daemon.line.settings import LineSettings
from teled.daemon.seats.guest.seat import GuestSeat
from teled.daemon.seats.peer.seat import PeerSeat
from teled.wire.seal import Seal


@dataclass(frozen=True, slots=True)
class Context:
    settings: LineSettings
    emit: Callable[[Output], None]
    peer: PeerSeat
    guest: GuestSeat
    seal: Seal
