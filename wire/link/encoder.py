"""Chooses how each frame goes on the line: plain, short or protected, and with which flags."""

import math
from collections import deque

from teled.wire.link import framing, repair
from teled.wire.link.frames import MODULUS, SHORT_ACKS, Frame, Kind
from teled.wire.link.framing import Context
from teled.wire.link.noise import Noise
from teled.wire.link.pacing import BITS_PER_BYTE, LEAD_S, Pacer
from teled.wire.link.reed_solomon import NO_FAULTS, STRENGTHS
from teled.wire.link.stuffing import FLAG

DAMAGE_MEMORY_S = 60.0  # for this long after damage, any pause may have gathered junk
SHORT_AFTER_S = 20.0  # without damage or a resend, before short frames are used again
SHORT_IN_FLIGHT = 6  # segments; the loss of one also loses every short frame behind it
ACKS_AT_RISK = 3  # a short header's ack must be readable even if the two frames before are lost
FLAGLESS_BAUD = 1200  # on a faster line a flag costs little, and shows damage sooner

LOSS_PENALTY_BYTES = 12  # a lone frame's loss wastes these, a round trip, and
LOSS_PENALTY_S = 0.05
TWO_FLAGS_STRENGTH = 8  # a lone frame with this much parity is ended twice, in case one flag is hit
RETRY_STRENGTH = 8
HELLO_STRENGTH = 16
PLAIN_HELLOS = 2  # so many come first. After them, in noise, only
PLAIN_HELLO_EVERY = 4  # one in so many is plain, so that a teled of any version can read it


class Encoder:
    def __init__(self, noise: Noise, pacer: Pacer) -> None:
        self._noise = noise
        self._pacer = pacer
        self._damage_at = self._resend_at = -math.inf
        self._acks = deque([0], maxlen=ACKS_AT_RISK)  # of our latest frames
        self._hellos = 0  # sent
        self._reported = NO_FAULTS  # the value of `faults` that was last sent
        self.faults = NO_FAULTS  # that were mended in the peer's numbered frames
        self.poll_was_protected = False  # the peer's last
        self.heard_junk = False  # before the link was established

    def damage(self, now: float) -> None:
        """There is a sign that the line is not clean, in either direction."""
        self._damage_at = now

    def resend(self, now: float) -> None:
        """Either end has sent something again, which may only mean that the line is slow."""
        self._resend_at = now

    def damaged_lately(self, now: float) -> bool:
        return now - self._damage_at <= DAMAGE_MEMORY_S

    def hello(self, frame: Frame, context: Context) -> bytes:
        count, self._hellos = self._hellos, self._hellos + 1
        # A peer that has been heard but does not answer may be the only one to hear the noise.
        in_noise = count >= PLAIN_HELLOS and (self.heard_junk or context.seed is not None)
        if in_noise and count % PLAIN_HELLO_EVERY:
            return FLAG + framing.protected(frame, context, HELLO_STRENGTH, self.faults) + FLAG
        return FLAG + framing.plain(frame, context)

    def frame(
        self,
        frame: Frame,
        context: Context,
        now: float,
        *,
        in_flight: int,
        lone: bool,
        timeouts: int,
    ) -> tuple[bytes, int]:
        """The bytes for any frame but a hello, and the strength of their parity.

        `in_flight` counts unacknowledged segments, `lone` says that no data waits behind this
        frame, and `timeouts` counts the times in a row that the peer has failed to answer.
        """
        retry, stuck = timeouts > 0, timeouts > 1 and self.damaged_lately(now)
        own_flag = retry or frame.kind in (Kind.POLL, Kind.ABORT) or self._after_pause(now)
        data, strength = None, self._strength(frame, lone, stuck)
        if strength:
            data = framing.protected(frame, context, strength, self.faults)
            data += FLAG if lone and strength >= TWO_FLAGS_STRENGTH else b""
            self._reported = self.faults
        elif not retry and self._may_be_short(frame, in_flight, now):
            slow = self._pacer.byte_time >= BITS_PER_BYTE / FLAGLESS_BAUD
            data = framing.short(frame, context, omit_flag=slow)
        self._acks.append(frame.ack)
        return (FLAG if own_flag else b"") + (data or framing.plain(frame, context)), strength

    def _strength(self, frame: Frame, lone: bool, stuck: bool) -> int:
        pacer = self._pacer
        penalty = LOSS_PENALTY_BYTES + (LOSS_PENALTY_S + pacer.path) / pacer.byte_time
        best = self._noise.best_strength(len(frame.payload), penalty if lone else 0)
        # When nothing gets through, the estimate has nothing to learn from.
        if stuck or (frame.kind is Kind.ANSWER and self.poll_was_protected):
            return max(best, RETRY_STRENGTH)
        if frame.kind is Kind.REPAIR:  # the line has just shown noise of an unknown strength
            return max(best, RETRY_STRENGTH)
        # Only a protected frame can tell the peer how much of its data needed mending.
        return best or (STRENGTHS[0] if self.faults != self._reported else 0)

    def _may_be_short(self, frame: Frame, in_flight: int, now: float) -> bool:
        """Whether the peer will very likely fill in the numbers rightly. If not, its CRC fails."""
        return (
            now - max(self._damage_at, self._resend_at) > SHORT_AFTER_S
            and len(frame.payload) < repair.MIN_PAYLOAD
            and (frame.ack - self._acks[0]) % MODULUS < SHORT_ACKS
            and (in_flight <= SHORT_IN_FLIGHT or not frame.kind.sequenced)
        )

    def _after_pause(self, now: float) -> bool:
        """Whether junk may have followed the end of the last frame."""
        return self.damaged_lately(now) and now - self._pacer.idle_at > LEAD_S
