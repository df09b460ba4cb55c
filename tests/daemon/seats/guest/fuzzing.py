"""The fuzz target for a guest's input."""

from unittest.mock import patch

from teled.daemon.api import methods
from teled.daemon.hall import passwords
from teled.daemon.line import io
from tests.simulation.world import World

CUT = b"\xfe\xfe"
QUICK_HASH = passwords.HashCost(1, 8)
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
        (b"\0", b"\7\rG\rp\rp\r", b"\x17play pente 5+3\rk10\r", b"\x12board\rundo\r", b"\4bye\r"),
        (b"\0", b"\7\r\xc1DA\r\r", b"\x10PASSWORD\rA\rA\r", b"\x12\xd3AY\x14\r"),
        (b"\0", b"\7\r", b"\7\x1b[2;1R", b"\7" + ANSWERS + b"G\r\r", b"\x10\x1bOPhi\x12\x12"),
        (b"\1", b"\7\xff\xfd\x01\r\0G\r\r", b"\x11screen cp437\r", b"\x16w \r\0H\x02\x07l\x1a\x1a"),
    )
]


def guest_input(data):
    """Whatever a terminal sends, it stays text, reaches only its own call, and nothing spins."""
    first, *pieces = data.split(CUT)
    world = World(direct=True, baud=9600)
    on_a_cable = sum(first[:1]) % 2
    home = world.add("Home", guests=True, modems=on_a_cable, listens=not on_a_cable)
    connection = home.ports[0].connection if on_a_cable else world.socket_to(home).other.connection
    logged = []
    with (
        patch.object(passwords, "COST", QUICK_HASH),
        patch("teled.daemon.station.station.log.log", lambda _, *text: logged.append(text[-1])),
    ):
        for piece in pieces[:40]:
            how = sum(piece[:1])
            if how & 7 < len(HOME_DOES):
                home.send(HOME_DOES[how & 7])
            if on_a_cable or home.sockets:
                home.feed(connection, io.Received(piece[1:]))
            world.run((how >> 3) ** 2 / 8)
    assert all(text.isprintable() and "screen failed" not in text for text in logged), logged
