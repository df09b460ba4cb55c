"""Turns frames into the bytes on the line and back. The link, the tap and the dump all use this."""

from collections.abc import Iterator
from dataclasses import dataclass

from teled.wire.link import frames
from teled.wire.link.frames import Frame
from teled.wire.link.stuffing import FLAG, Splitter, stuff


@dataclass(slots=True)
class Context:
    """What framing must know about one direction of one call."""

    seed: int | None = None  # of the CRCs; without it only a hello can be read


@dataclass(frozen=True, slots=True)
class Decoded:
    frame: Frame
    context: Context  # the one under which its CRC is right
    size: int  # bytes on the line


@dataclass(frozen=True, slots=True)
class Damaged:
    """Bytes before a flag that are no frame of this call."""

    data: bytes


def encode(frame: Frame, context: Context) -> bytes:
    return stuff(frames.encode(frame, context.seed or 0)) + FLAG


class Decoder:
    """Reads one direction. Its owner may replace `contexts`, which it tries in order, at will."""

    def __init__(self) -> None:
        self._splitter = Splitter(frames.MAX_FRAME)
        self.contexts = [Context()]

    def feed(self, data: bytes) -> Iterator[Decoded | Damaged]:
        return map(self._decode, self._splitter.feed(data))

    def _decode(self, run: bytes) -> Decoded | Damaged:
        for context in self.contexts:
            if frame := frames.decode(run, context.seed):
                return Decoded(frame, context, len(run) + len(FLAG))
        return Damaged(run)
