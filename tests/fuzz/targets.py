"""One function a parser. Each takes any bytes, and raises only if it finds a fault.

Most targets cut their input into pieces at `CUT`, and mend checksums, so that the fuzzer gets
past the outer check to the code behind it.
"""

import io
import tempfile
import zlib
from contextlib import closing, suppress
from pathlib import Path

from teled.daemon.api.errors import ApiError
from teled.daemon.api.server import jsonrpc
from teled.daemon.cli.emulate import options
from teled.daemon.line.io import Received
from teled.daemon.line.modem import Driver, IdleDriver, ModemSettings
from teled.daemon.line.modem.families import FAMILIES
from teled.daemon.store import origins
from teled.daemon.store.older import files as older_files
from teled.daemon.store.store import Store
from teled.daemon.store.users import User
from teled.daemon.table.view import view
from teled.emulator.exchange import Exchange
from teled.emulator.live.addresses import parse_address
from teled.emulator.live.protocols.ip232 import Ip232Protocol
from teled.emulator.live.protocols.rfc2217 import ComPortServer
from teled.emulator.live.protocols.telnet import TelnetCall, TelnetOrRaw
from teled.emulator.models import MODEL_NAMES, model_text
from teled.emulator.models.file import parse_model
from teled.games import pgn
from teled.wire.link import Link, frames, protection
from teled.wire.link.reed_solomon import Faults
from teled.wire.link.stuffing import FLAG, FULL
from teled.wire.tap import Tap
from tests.daemon.seats.guest import fuzzing
from tests.fuzz import handshake, peer, recordings

CUT = b"\xfe\xfe"
OURS, THEIRS = b"o" * 8, b"t" * 8
TESTS = Path(__file__).parents[1]
JOURNALS = sorted(TESTS.glob("**/released/*/games/*"))


def _framed(body, seed, protected):
    data = body + frames.CRC.build(zlib.crc32(body, seed))
    if not protected:
        return FLAG + FULL.stuff(data) + FLAG
    line = bytearray(protection.protect(data, 4, Faults(*body[-3:])))
    line[sum(body) % len(line)] ^= len(body) % 256  # for the parity to mend
    return FLAG + line + FLAG


def frame(data):
    link, tap, now = Link(OURS, 2400, 0), Tap(), 0.0
    link.send(b"message" * 9)
    link.write(b"stream" * 80)
    offer = frames.Hello(THEIRS, OURS)
    hello = frames.Frame(frames.Kind.HELLO, payload=frames.encode_hello(offer))
    seeds = (frames.crc_seed(THEIRS, OURS), 0)
    for piece in [b"\2" + FLAG + FULL.stuff(frames.encode(hello, 0)) + FLAG, *data.split(CUT)]:
        how, body = sum(piece[:1]), piece[1:]
        now += (how >> 3) ** 2 / 25
        line = _framed(body, seeds[how & 1], how & 4) if not how & 2 else body
        link.receive(line, now)
        link.tick(now)
        tap.feed("in", line)
        tap.feed("out", link.transmit(now))
        assert link.deadline is None or link.deadline > now, "the link would spin"


def at(data):
    """Both AT parsers: the driver's of replies, and the emulator's of commands."""
    pick, data = sum(data[:1]), data[1:]
    idle = IdleDriver(family=list(FAMILIES)[pick % len(FAMILIES)])
    driver, now = Driver(ModemSettings(), 2400, "none", idle), 0.0
    exchange = Exchange(fast=True, model=MODEL_NAMES[pick // 16 % len(MODEL_NAMES)])
    modem, far = exchange.add("1"), exchange.add("2")
    far.write(b"ATS0=1\r")
    for piece in data.split(CUT):
        how, body = sum(piece[:1]), piece[1:]
        now += (how >> 2) ** 2 / 100
        with suppress(ApiError):
            if how & 3 == 1:
                driver.dial(now, number=body.decode("latin-1"), command=None)
            elif how & 3 == 2:
                driver.command(now, body.decode("latin-1"))
            elif how & 3 == 3:
                driver.hang_up(now)
        driver.send(body, now)
        driver.tick(now)
        assert driver.deadline is None or driver.deadline > now, "the driver would spin"
        driver.feed(Received(body), now)
        modem.write(body)
        exchange.advance(now)
        modem.read()
        far.read()


def request(data):
    lines = jsonrpc.Lines()
    for piece in [*filter(None, data.split(CUT)), b""]:
        for line in lines.feed(piece):
            parsed = jsonrpc.parse(line)
            for each in parsed if isinstance(parsed, list) else [parsed]:
                if each.id and isinstance(each.action, ApiError):
                    assert b"\n" not in jsonrpc.reply(each.id, each.action).rstrip()


def _import(files):
    """Whatever an older folder holds, it is imported or passed over, and the store can be read."""
    with tempfile.TemporaryDirectory() as folder, closing(Store(":memory:")) as store:
        Path(folder, "games").mkdir()
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        older_files.copy_files(Path(folder), store, User("0f" * 12, "owner", "Home"))
        for table in store.games.every():
            view(table, 0, 0)
        store.calls.newest(10)


def journal(data):
    name, header = JOURNALS[0].name, JOURNALS[0].read_bytes().splitlines(keepends=True)[0]
    mended, crc = header, 0
    for entry in data.split(CUT):
        crc = zlib.crc32(entry, crc)
        mended += b'{"entry":%s,"crc":%d}\n' % (entry, crc)
    for content in (data, mended):
        _import({f"games/{name}": content})


def model(data):
    with suppress(ValueError):
        parse_model(data)


def emulator_input(data):
    """The emulator's configuration, its addresses, and what it reads from the network."""
    for parse in (options.parse_file, lambda text: parse_address(text.decode())):
        with suppress(ValueError):
            parse(data)
    for make in (ComPortServer, Ip232Protocol, TelnetOrRaw, lambda port: TelnetCall(port, True)):
        protocol = make(Exchange().add("1"))
        for piece in data.split(CUT):
            protocol.receive(piece)
            list(iter(protocol.next_data, b""))
            protocol.take()


def callers(data):
    """The log of calls, the list of blocked callers, and what names one."""
    _import({"calls.jsonl": data, "blocked.json": data})
    with suppress(ValueError):
        origins.parse(data.decode())


def pgn_file(data):
    with suppress(pgn.NotPgn):
        list(pgn.referee(pgn.read_lines(io.BufferedReader(io.BytesIO(data)))))


def _journals():
    for path in JOURNALS:
        lines = path.read_bytes().splitlines()[1:]
        yield path.read_bytes()
        yield CUT.join(line[len('{"entry":') : line.rindex(b',"crc"')] for line in lines)


CALLERS = [
    b"203.0.113.0/24",
    b"+1 (555) 000-1234",
    b'{"format":"teled-blocked","version":1,"blocked":["5550001","::1"]}',
    b'{"format":"teled-calls","version":1}\n{"started":"1987","seconds":1,"peer":null,'
    b'"origin":"1","reason":"hangup","games":[],"chat":"hi"}\n',
]
EMULATOR_INPUT = [
    b'version = 1\nfast = true\n[book]\n5551234 = "telnet://127.0.0.1:23"\n',
    b"[::1]:6400",
    CUT.join([b"\xff\xfb\0\xff\xfd\x2c", b"\xff\xfa\x2c\5\x08\xff\xf0AT\r\0", b"\xff\1\xff\xff"]),
]
PGN = (
    b'[Game "Speed Keryo-Pente"]\n[TimeControl "300+3"]\n[Result "?"]\n\n'
    b"1. K10 {[%clk 0:05:01]} L10 2. K11 (2. A1) $1 *\n"
)

# Each target, and what gives the inputs that it starts from.
TARGETS = {
    "frame": (frame, lambda: [CUT.join([b"\4\x80\0hi", b"\4\x01\1chat", b"\x20\xc1\2", b"\2~x~"])]),
    "handshake": (handshake.handshake, lambda: handshake.SEEDS),
    "message": (peer.message, lambda: [peer.random_calls(seed, 20) for seed in range(8)]),
    "at": (
        at,
        lambda: [
            CUT.join(
                [b"\0\x19555", b"\x20\r\nCONNECT 2400/REL\r\nhi\r\nNO CARRIER\r\n", b"\x20OK\r"]
            ),
            CUT.join([b"\x11\x1aATI3", b"\x20\r\nRING\r\nNMBR = 555\r\n0\r", b"\x23"]),
            CUT.join([b"\x22\0ATE0V1S7=9&Z0=2+VCID=1;&V\rATDT2\r", b"\x40+++", b"\x40ATO\rA/"]),
        ],
    ),
    "request": (
        request,
        lambda: [
            b'{"jsonrpc":"2.0","id":1,"method":"game.move","params":{"move":"K10","ply":0}}\n',
            b'[{"jsonrpc":"2.0","id":"a","method":"game.start","params":{"options":{"a":1}}},7]',
        ],
    ),
    "model": (model, lambda: [model_text(name).encode()[:4000] for name in MODEL_NAMES]),
    "emulator": (emulator_input, lambda: EMULATOR_INPUT),
    "callers": (callers, lambda: CALLERS),
    "guest": (fuzzing.guest_input, lambda: fuzzing.GUEST_INPUT),
    "pgn": (pgn_file, lambda: [PGN]),
    "journal": (journal, lambda: list(_journals())),
    "recording": (recordings.recording, recordings.seeds),
}
