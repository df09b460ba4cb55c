"""docs/link.md against the code, and against what can be worked out from its words alone."""

import binascii
import math
import re
import zlib
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from spake2 import SPAKE2_A, SPAKE2_B

from teled.wire.events import Message, PeerKey, Stream
from teled.wire.link import frames, framing, repair
from teled.wire.link.frames import Frame, Kind
from teled.wire.link.reed_solomon import Faults
from teled.wire.seal import Seal
from teled.wire.sealed_link import SealedLink
from teled.wire.tap import Seen, Tap
from tests.wire.line import Call

PAGE = (Path(__file__).parents[2] / "docs" / "link.md").read_text()
A, B = bytes(range(0x01, 0x09)), bytes(range(0x11, 0x19))
VECTORS = {
    name: bytes.fromhex(value)
    for name, value in re.findall(r"^\| ([^|]*) \| `([0-9A-F]{10,})` \|$", PAGE, re.MULTILINE)
}


def example_frames():
    for row in re.findall(r"^\| [AB] \|.*", PAGE, re.MULTILINE):
        sender, form, kind, seq, ack, *data = (cell.strip(" `") for cell in row.split("|")[1:-1])
        payload, line = map(bytes.fromhex, data)
        yield sender, form, Frame(Kind[kind], int(seq or 0), int(ack), payload), line


def build(sender, form, frame):
    context = framing.Context(frames.crc_seed(*((A, B) if sender == "A" else (B, A))))
    return {
        "plain": framing.plain(frame, context),
        "short": framing.short(frame, context, omit_flag=True),
        "parity 4": framing.protected(frame, context, 4, Faults(3, 1, 2)),
    }[form]


def test_each_example_frame_is_what_the_code_builds():
    rows = list(example_frames())
    assert len(rows) == 8
    for sender, form, frame, line in rows:
        assert build(sender, form, frame) == line
    assert rows[-1][2].payload == repair.build(rows[-2][3][:-1], 4)


def test_the_example_frames_read_as_a_call_even_when_damaged():
    tap, items = Tap("AB"), []
    for sender, _, frame, line in example_frames():
        damaged = line.replace(frame.payload, b"??") if frame.payload in (b"go", b"on") else line
        items += tap.feed(sender, damaged)
    assert [item for item in items if isinstance(item, Message | Stream)] == [
        Message(b"\1\2\3\4\5\6"),
        Stream(b"++AT"),
        Stream(b"go"),
        Stream(b"on"),
    ]
    assert [item.mended for item in items if isinstance(item, Seen) and item.mended] == [2, 2]


def vectors_from_the_pages_words():
    def hkdf(key, info):
        return HKDF(SHA256(), 32, None, info).derive(key)

    def sealed(key, count, text, header=b"", tag=4):
        return AESCCM(key, tag).encrypt(count.to_bytes(12), text, header)

    a, b = (X25519PrivateKey.from_private_bytes(byte * 32) for byte in (b"\x0a", b"\x0b"))
    from_a = b"\x0d" + a.public_key().public_bytes_raw()
    from_b = b"\x0e" + b.public_key().public_bytes_raw()
    said = A + from_a + B + from_b
    password = hkdf(a.exchange(b.public_key()) + b"\1tuba", b"teled password" + said)
    spake_a = SPAKE2_A(password, entropy_f=lambda size: b"\x1a" * size)
    share_a = spake_a.start()
    share_b = SPAKE2_B(password, entropy_f=lambda size: b"\x1b" * size).start()
    key = spake_a.finish(share_b)
    messages, stream = hkdf(key, b"teled messages A"), hkdf(key, b"teled stream A")
    digits = [byte for byte in range(256) if byte not in b"\x7e\x7d\x11\x13\x91\x93\x0d\xff"]
    long = int.from_bytes(sealed(stream, 2, b"x" * 60, b"\x78"))
    places = range(math.ceil(64 * math.log(256) / math.log(248)))
    return {
        "A's introduction": from_a,
        "B's introduction": from_b,
        "password": password,
        "A's share": b"\1" + share_a[1:],
        "B's share": b"\1" + share_b[1:],
        "SPAKE2's key": key,
        "A's first message, `hello`": sealed(messages, 0, b"hello", tag=16),
        "its second, `jj`": sealed(messages, 1, b"jj"),
        "its receipt of 1, 0 and 2": b"\7" + sealed(stream, 0, b"\1\0\2", b"\7"),
        "its text `hi`": b"\4" + sealed(stream, 1, b"hi", b"\4"),
        "its text of 60 `x`": b"\x78" + bytes(digits[long // 248**n % 248] for n in places),
    }


def test_the_seals_vectors_follow_from_the_pages_words():
    assert vectors_from_the_pages_words() == VECTORS


def test_the_seals_vectors_are_what_the_code_sends():
    call = Call()
    for end, nonce, byte in ((call.a, A, 0x0A), (call.b, B, 0x0B)):
        seal = Seal(bytes([byte]) * 32, b"tuba", lambda size, byte=byte: bytes([byte + 16]) * size)
        end.link = link = SealedLink(nonce, 2400, 0, seal, slow_tags=True, called=nonce == A)
        end.react = lambda event, link=link: (
            isinstance(event, PeerKey) and link.meet(demands_secret=True, may_guess=True)
        )
        link.send(b"hello")
    call.a.link.send(b"jj")
    for text in (b"hi", b"x" * 60):
        call.a.link.write(text)
        call.drain()
    tap = Tap("AB")
    tap.feed("B", bytes(call.b.wire.written[:30]))
    items = tap.feed("A", bytes(call.a.wire.written))
    sent = [value for name, value in VECTORS.items() if name.startswith(("A's", "its"))]
    assert [item.data for item in items if isinstance(item, Message)] == sent[:4]
    assert b"".join(item.data for item in items if isinstance(item, Stream)) == b"".join(sent[4:])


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
