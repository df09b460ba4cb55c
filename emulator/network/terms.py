"""The values that a switch, a call and its two ends tell each other."""

from enum import Enum, auto
from typing import NamedTuple

LOSS_GRACE_S = 1.4  # S10's usual value, for an end that has no S10


class Timing(NamedTuple):
    haste: float  # multiplies the delays of making and ending a call
    ring_period: float  # seconds
    paced: bool  # whether bytes take time to cross
    tick: float  # seconds between deliveries


class Terms(NamedTuple):
    """What one end brings to a call."""

    top_speed: int
    detect_s: float = 0.0  # to detect a carrier
    grace_s: float = LOSS_GRACE_S  # the longest gap in the carrier that it survives
    notice_s: float = 0.0  # to report a carrier that has gone for good
    trains: bool = True  # false on a network, which has no handshake
    ring_period: float | None = None  # set by a network modem, which makes its own rings
    corrects: bool = False
    needs_correction: bool = False
    compresses: bool = False


class Progress(Enum):
    RINGING = auto()  # the far end rings once
    ANSWERED = auto()
    FAR_END_GONE = auto()  # it hung up after the answer
    CALLER_GONE = auto()  # before the answer
