"""The fuzz targets for a guest's input and for a guest's file."""

from contextlib import suppress

from teled.daemon.api import methods
from teled.daemon.core.station import IdleState, Station
from teled.daemon.line import io
from teled.daemon.line.settings import Settings
from teled.daemon.service.performer import Performer
from teled.daemon.service.storage import guests
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.keys import Keys
from tests.simulation.disk import MemoryDisk
from tests.simulation.world import GAMES, QUICK_HASH

CUT = b"\xfe\xfe"
PORTS = ("listen://127.0.0.1:6400", "")
HOME_DOES = (
    methods.StartGame("pente", "away", clock="1+0"),
    methods.StartGame("laser-chess", "away"),
    methods.MakeMove("L11"),
    methods.MakeOffer("draw"),
    methods.AcceptOffer(),
    methods.Resign(),
    methods.SendChat("\x1b[2J\x9b ゲーム\b\n"),
)
ANSWERS = b"\x1b[2;3R\x1b[2;3R\x1b[24;80R"  # as from a terminal of 80x24 in UTF-8
# A piece's first byte is a pause and, in its three low bits, what home does before it.
GUEST_INPUT = [
    CUT.join(pieces)
    for pieces in (
        (b"\0", b"\7\rGuest\rpw\r", b"\x17play pente 5+3\rk10\r", b"\x12board\rundo\r", b"\4bye\r"),
        (b"\0", b"\7\r", b"\7\x1b[2;1R", b"\7" + ANSWERS + b"G\r\r", b"\x10\x1bOPhi\x12\x12"),
        (b"\1", b"\7\xff\xfd\x01\r\0G\r\r", b"\x11screen cp437\r", b"\x16w \r\0H\x02\x07l\x1a\x1a"),
    )
]
GUEST_FILES = [
    b'{"format":"teled-guest","version":1,"id":"%b","name":"Guest","hash":"%b"}'
    % (b"ab" * 12, b"$argon2id$v=19$m=8,t=1,p=1$c2FsdHNhbHQ$aGFzaGhhc2hoYXNoaGFzaA")
]


def guest_input(data):
    """Whatever a terminal sends, it stays text, reaches only its own call, and nothing spins."""
    first, *pieces = data.split(CUT)
    keys = Keys(bytes(32), None)
    store = guests.Guests(MemoryDisk(), QUICK_HASH)
    ids = (bytes([serial % 256]) for serial in range(1 << 30))
    perform = Performer(Archive(MemoryDisk()), keys, lambda n: next(ids) * n, guests=store)
    port = PORTS[sum(first[:1]) % 2]
    settings = Settings(
        name="Home",
        key=keys.public_key,
        games=GAMES,
        direct=True,
        guests=True,
        port=port,
        baud=9600,
    )
    station, now = Station(settings, perform, IdleState()), 0.0

    def feed(item):
        for output in station.feed(item, now):
            assert not isinstance(output, io.SetDtr | io.SetBaud | io.Reconnect)
            if isinstance(output, io.Log):
                assert output.text.isprintable(), output
                assert "screen failed" not in output.text, output

    feed(io.PortOpened())
    for ticket, piece in enumerate(pieces[:40]):
        how = sum(piece[:1])
        if how & 7 < len(HOME_DOES):
            feed(io.Request(ticket, HOME_DOES[how & 7]))
        feed(io.Received(piece[1:]))
        until, steps = now + (how >> 3) ** 2 / 8, 0
        while (due := station.deadline) is not None and due <= until:
            steps = steps + 1 if due <= now else 0
            assert steps < 10, "the station would spin"
            now = max(now, due)
            feed(io.Tick())
        now = until


def guest_file(data):
    with suppress(ValueError, RecursionError):
        guests.decode(data)
