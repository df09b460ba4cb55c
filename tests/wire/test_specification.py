"""docs/wire.md against the code: its example frames, and a peer written from its words alone."""

import binascii
import re
import zlib
from pathlib import Path

import pytest

from teled.games import catalog
from teled.wire import digests, messages
from teled.wire.events import Aborted, Established, Message, Stream
from teled.wire.greeting import Greeting
from teled.wire.link import Link, frames, framing, repair
from teled.wire.link.frames import Frame, Kind
from teled.wire.link.reed_solomon import Faults
from teled.wire.link.stuffing import FULL
from teled.wire.tap import Seen, Tap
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


def examples_of_format_2():
    section = PAGE.split("### Examples of format 2")[1].split("\n## ")[0]
    for row in re.findall(r"^\| [AB] \|.*", section, re.MULTILINE):
        sender, form, kind, seq, ack, *data = (cell.strip(" `") for cell in row.split("|")[1:-1])
        payload, line = map(bytes.fromhex, data)
        yield sender, form, Frame(Kind[kind], int(seq or 0), int(ack), payload), line


def test_each_example_of_format_2_is_what_the_code_builds():
    rows = list(examples_of_format_2())
    assert len(rows) == 9
    for sender, form, frame, line in rows:
        context = framing.Context(frames.crc_seed(*((A, B) if sender == "A" else (B, A))))
        built = {
            "plain": framing.plain(frame, context),
            "short": framing.short(frame, context, omit_flag=True),
            "parity 4": framing.protected(frame, context, 4, Faults(3, 1, 2)),
        }
        assert built[form] == line.removeprefix(b"~")
    assert rows[-1][2].payload == repair.build(rows[-2][3][:-1], 4)


def test_the_examples_of_format_2_read_as_a_call_even_when_damaged():
    tap, items = Tap("AB"), []
    for sender, _, frame, line in examples_of_format_2():
        damaged = line.replace(frame.payload, b"??") if frame.payload in (b"go", b"on") else line
        items += tap.feed(sender, damaged)
    assert [item for item in items if isinstance(item, Message | Stream)] == [
        Message(b"\xd1\x4a"),
        Stream(b"1++2"),
        Stream(b"go"),
        Stream(b"on"),
    ]
    assert [item.mended for item in items if isinstance(item, Seen) and item.mended] == [2, 2]


def unescaped(line):
    return re.sub(b"\x7d(.)", lambda found: bytes([found[1][0] ^ 0x20]), line, flags=re.DOTALL)


def is_codeword(block, strength):
    """Whether the page's roots are roots of this block, with none of teled's or reedsolo's code."""
    for power in range(strength):
        value = 0
        for byte in block:
            for _ in range(power):
                value = value << 1 ^ (0x11D if value & 0x80 else 0)
            value ^= byte
        if value:
            return False
    return True


@pytest.mark.parametrize(("strength", "name"), [(2, 0x82), (12, 0xB8), (48, 0xF6)])
@pytest.mark.parametrize("size", [2, 240, 700])
def test_a_protected_frame_can_be_read_from_the_pages_words(strength, name, size):
    payload = bytes(count * 37 % 256 for count in range(size))
    context = framing.Context(frames.crc_seed(A, B))
    line = framing.protected(Frame(Kind.STREAM, 1, 1, payload), context, strength, Faults(3, 1, 2))
    assert line[-2:] == bytes([name, 0x7E])
    units, blocks = re.findall(b"\x7d?.", line[:-2], re.DOTALL), 1
    while len(body := b"".join(units[: -blocks * strength])) > blocks * (255 - strength):
        blocks += 1
    parity = unescaped(line[len(body) : -2])
    assert all(is_codeword(body[n::blocks] + parity[n::blocks], strength) for n in range(blocks))
    frame = b"\x40\x81" + payload
    fields = frame + zlib.crc32(A + B + frame).to_bytes(4, "little") + b"\x03\x12"
    assert unescaped(body) == fields + binascii.crc_hqx(fields, 0xFFFF).to_bytes(2)


def test_the_examples_of_newer_messages_are_what_the_code_sends():
    pente = catalog.load("pente")
    board, move, game = pente.board(), pente.parse("K10"), digests.game_id(A, B, 0)
    board.push(move)
    check = digests.position_check(game, 1, board.digest())
    greeting = messages.encode(Greeting("Home", None, (("pente", 1),)))
    sent = [
        messages.ShortGreeting(digests.greeting_digest(greeting)),
        messages.ShortMove(check, pente.encode(move)),
        messages.TimedMove(check & 0x7FFF, pente.encode(move), 300_000),
        messages.Offer(bytes.fromhex(game), "draw", 1),
    ]
    rows = re.findall(r"^\| (\w+) \| .* \| `(.*)` \|$", PAGE.split("Example messages")[1], re.M)
    assert rows == [(type(each).__name__, messages.encode(each).hex(" ").upper()) for each in sent]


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
            frame = unescaped(piece)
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
