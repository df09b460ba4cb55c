"""A sealed link against a peer that mixes honest steps, sealed nonsense and raw bytes."""

from contextlib import suppress
from random import Random

from teled.wire.events import Ending, Established, Message, Sealed, Stream
from teled.wire.handshake import Handshake, SealError, Stage
from teled.wire.link import Link
from teled.wire.records import HEADER, seal_record
from teled.wire.seal import LONG_TAG, MESSAGES, STREAM, Seal
from tests.wire.line import Call
from tests.wire.sealed import Station, private_key

CUT = b"\xfe\xfe"
STEP, RAW_MESSAGE, RAW_STREAM, MESSAGE, TEXT, RECEIPT, ABORT = range(7)
_AGREE = [bytes([STEP])] * 3
_TALK = [b"\3hello", b"\4chat", b"\4" + b"paste" * 20, b"\5\1\0\1", b"\3move", b"\6\xf1"]
SEEDS = [
    *(CUT.join([bytes([how]), *_AGREE, *_TALK]) for how in (0, 1, 3, 7, 15, 19)),
    CUT.join([b"\3", b"\1\1" + b"k" * 32, b"\1\1" + b"s" * 32, b"\1" + b"m" * 20, b"\2\2text."]),
]


class _Peer:
    def __init__(self, end, how):
        self.end, self.demands = end, bool(how & 4)
        secret = b"wrong" if how & 8 else b"code"
        self.seal = Seal(private_key("peer"), secret, Random(0).randbytes)
        self.handshake = Handshake(
            self.seal, b"peer....", end.link.send, short_tags=False, called=True
        )
        self.introduced = False
        self.messages, self.text = [], b""

    def step(self):
        if not self.introduced:
            self.introduced = True
            self.handshake.introduce(self.end.events(Established)[0].peer_nonce)
            return
        while self.end.messages and self.handshake.stage is not Stage.DONE:
            self.handshake.read(self.end.messages.pop(0))
            if self.handshake.stage is Stage.OWNER:
                self.handshake.meet(demands_secret=self.demands, may_guess=True)

    def act(self, action, body):
        link, has_keys = self.end.link, self.handshake.stage is Stage.DONE
        if action == STEP:
            with suppress(SealError):
                self.step()
        elif action == RAW_MESSAGE and body:
            link.send(body)
        elif action == RAW_STREAM:
            link.write(body)
        elif action == ABORT:
            link.abort(sum(body[:1]))
        elif action == MESSAGE and has_keys:
            self.messages.append(body)
            link.send(self.seal.encrypt(MESSAGES, body, b"", LONG_TAG))
        elif action == TEXT and has_keys:
            self.text += body
            link.write(seal_record(self.seal, body, LONG_TAG))
        elif action == RECEIPT and has_keys:
            header = HEADER.build(2 * len(body) + 1)
            link.write(header + self.seal.encrypt(STREAM, body, header, LONG_TAG))


def handshake(data):
    first, *pieces = data[:4000].split(CUT)[:30]
    how, call = sum(first[:1]), Call(baud=115200)
    call.a.link = Link(b"peer....", 115200, 0)
    secret = b"code" if how & 1 else None
    station = Station("home", secret, demands=how & 3 == 3, may_guess=not how & 16)
    station.take(call.b, call, called=False)
    call.b.link.write(b"typed early")
    peer = _Peer(call.a, how)
    call.wait(1)
    for piece in pieces:
        peer.act(sum(piece[:1]) % 8, piece[1:])
        call.wait(0.3)  # which asserts that neither link would spin
    home = call.b
    assert home.messages == peer.messages[: len(home.messages)]
    assert peer.text.startswith(home.stream)
    assert not any(isinstance(event, Ending) for _, event in home.log[:-1])
    assert home.events(Sealed) or not home.events(Message | Stream)
    if home.events(Sealed) and station.demands:
        assert home.events(Sealed) == [Sealed(by_secret=True)]
        assert not how & 8, "a wrong secret got in"
