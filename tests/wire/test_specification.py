"""docs/wire.md against the code: its example frames, and a peer written from its words alone."""

import re
import zlib
from pathlib import Path

import pytest

from teled.wire.events import Aborted, Established, Message, Stream
from teled.wire.link import Link, frames
from teled.wire.link.frames import Frame, Kind
from teled.wire.link.stuffing import FULL
from tests.wire.line import Call

PAGE = (Path(__file__).parents[2] / "docs" / "wire.md").read_text()
A, B = (
    bytes.fromhex(nonce)
    for nonce in re.search(r"A's nonce is `(.*?)` and B's is `(.*?)`", PAGE).groups()
)


def examples():
    section = PAGE.split("## Example frames")[1].split("\n## ")[0]
    for row in re.findall(r"^\| [AB] \|.*", section, re.MULTILINE):
        sender, kind, seq, ack, payload, line = (cell.strip(" `") for cell in row.split("|")[1:-1])
        frame = Frame(Kind[kind], int(seq or 0), int(ack), bytes.fromhex(payload))
        yield sender, frame, bytes.fromhex(line)


def test_each_example_is_what_the_code_builds():
    assert len(list(examples())) == 12
    for sender, frame, line in examples():
        seed = frames.crc_seed(A, B) if sender == "A" else frames.crc_seed(B, A)
        assert b"~" + FULL.stuff(frames.encode(frame, seed)) + b"~" == line


def test_a_link_reads_the_examples_as_a_call():
    a, b = Link(A, 2400, 0), Link(B, 2400, 0)
    b.send(b"\1\2\3\4")
    heard = {a: [], b: []}
    for now, (sender, frame, line) in enumerate(examples()):
        source, link = (a, b) if sender == "A" else (b, a)
        if sender == "A" and frame.kind is Kind.STREAM:
            a.write(frame.payload)
        source.transmit(now)
        heard[link] += link.receive(line, now + 0.5)
    assert b"".join(event.data for event in heard[b] if isinstance(event, Stream)) == b"+++ATgo"
    assert heard[a] == [Established(B), Message(b"\1\2\3\4"), Aborted(1)]


class SmallestPeer:
    """Stop and wait, with none of teled's code. It has as much of Link's shape as a Call needs."""

    NONCE = b"DOS 3.30"

    def __init__(self, messages):
        self.waiting = list(messages)
        self.peer, self.established = None, False
        self.seq = self.ack = 0
        self.deadline = 0.0
        self.run = self.gathered = self.output = b""

    def put(self, type, number, payload, nonces):
        body = (type << 14 | number << 7 | self.ack).to_bytes(2) + payload
        body += zlib.crc32(nonces + body).to_bytes(4, "little")
        special = b"\x7e\x7d\x11\x13\x91\x93\x0d\x2b\xff"
        escaped = (bytes([0x7D, x ^ 0x20] if x in special else [x]) for x in body)
        self.output += b"\x7e" + b"".join(escaped) + b"\x7e"

    def tick(self, now):
        self.deadline = now + 2
        if not self.established:
            heard = b"\1" + self.peer if self.peer else b"\0"
            self.put(3, 0, b"tl\1" + self.NONCE + heard, b"")
        elif self.waiting:
            self.put(2, self.seq, self.waiting[0], self.NONCE + self.peer)
        return []

    def transmit(self, now):
        output, self.output = self.output, b""
        return output

    def receive(self, data, now):
        self.run += data.translate(None, b"\x11\x13\x91\x93\x0d\x2b\xff")
        *pieces, self.run = self.run.split(b"\x7e")
        events = []
        for piece in pieces:
            frame = re.sub(b"\x7d(.)", lambda m: bytes([m[1][0] ^ 0x20]), piece, flags=re.DOTALL)
            body, crc = frame[:-4], int.from_bytes(frame[-4:], "little")
            if body[:5] == b"\xc0\0tl\1" and zlib.crc32(body) == crc:
                self.peer = body[5:13]
                self.established |= body[14:22] == self.NONCE
                self.deadline = now
            elif self.peer and len(body) >= 2 and zlib.crc32(self.peer + self.NONCE + body) == crc:
                self.established = True
                events += self.read(int.from_bytes(body[:2]), body[2:], now)
        return events

    def read(self, header, payload, now):
        type, number, ack = header >> 14, header >> 7 & 127, header & 127
        if ack != self.seq:
            self.seq, self.deadline = ack, now
            del self.waiting[0]
        if type == 3:
            if number == 4:
                self.put(3, 5, payload[:1], self.NONCE + self.peer)
            return
        for at in range(0, len(payload), 32):
            if (number + at // 32) % 128 != self.ack:
                continue
            self.ack = (self.ack + 1) % 128
            if type == 1:
                yield Stream(payload[at : at + 32])
                continue
            self.gathered += payload[at : at + 32]
            if type == 2 and at + 32 >= len(payload):
                yield Message(self.gathered)
                self.gathered = b""
        self.put(3, 2, b"", self.NONCE + self.peer)


@pytest.mark.parametrize(("seed", "ber"), [(0, 0), (1, 1e-4), (2, 1e-3), (3, 1e-3)])
def test_the_smallest_peer_can_hold_a_call(seed, ber):
    call = Call(seed, ber=ber)
    theirs = [call.rng.randbytes(call.rng.randint(1, 32)) for _ in range(20)]
    ours = [call.rng.randbytes(size) for size in (85, 4, 300, 32)]
    chat = call.rng.randbytes(1500)
    call.b.link = SmallestPeer(theirs)
    for message in ours:
        call.a.link.send(message)
    call.a.link.write(chat)
    call.until(lambda: call.a.link.drained and not call.b.link.waiting)
    assert (call.a.messages, call.b.messages, call.b.stream) == (theirs, ours, chat)
