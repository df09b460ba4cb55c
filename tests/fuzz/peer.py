"""Any messages from a station that has proved its key, fed to a live seat in a real hall."""

from contextlib import suppress
from random import Random
from typing import get_args

from msgspec import json
from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.line import endings
from teled.daemon.line.session import Carrier
from teled.daemon.seats.peer.seat import PeerSeat
from teled.games import catalog
from teled.wire import messages as m
from teled.wire.kinds import FactKind
from tests.simulation.world import World

CUT = b"\xfe\xfe"
KEY = bytes(range(32))
LATEST = b"\xff" * 8  # stands for the id of the hall's latest game
OWNERS = (
    *(
        methods.StartGame("pente"),
        methods.StartGame("pente", "away", clock="1+0"),
        methods.Resign(),
    ),
    *(methods.MakeOffer("draw"), methods.MakeOffer("takeback"), methods.AcceptOffer()),
    *(methods.DeclineOffer(), methods.SendChat("hi"), methods.SendMail("away", "hi")),
    *(methods.ListPresent(), methods.Watch("away"), methods.ResetGame(), methods.ListGames()),
)
TEXTS = ("", "draw", "takeback", "2", "nan", "5+3", "3d", "Home", "away", "\x1b[2J", "é" * 30)
JSON = (
    *(*OWNERS, methods.Rematch(), methods.AskForGame("pente"), methods.AcceptChallenge()),
    *(methods.AskForGame("pente", against="Computer"), methods.AskForHint(), methods.OpenGame("a")),
    *(methods.SetLevel(1e300), methods.Tell("Home", "hi"), methods.ListScores("x"), "ab", [], {}),
    *(schema.Told("tell", "x", "hi"), schema.Letter("x", "now", "hi"), schema.Hinted("a", 0, "b")),
    None,
)


def random_message(random):
    """Of any kind, and mostly with fields that could make sense."""
    pick, rules = random.choice, catalog.load("pente")
    move = rules.encode(rules.parse(pick(("K10", "L10", "M11", "A1", "B2", "C3", "D4"))))
    option = pick(("variant", "tournament", "")), pick((True, -1, "keryo"))
    terms = m.WireTerms(
        pick((1, 1, 1, 0, 9)),
        pick(((), (), (option,))),
        pick(("",) * 9 + TEXTS),
        pick(("", "", "1+0", "3d", "x")),
        random.random() < 0.2,
    )
    fields = {
        "game": pick((LATEST,) * 5 + (b"g" * 8, b"h" * 8)),
        "games": (("pente", 1), ("x", 2))[: random.randrange(3)],
        "kind": pick(("move",) * 6 + get_args(FactKind)),
        "data": pick((move, move, pick(TEXTS).encode() or move)),
        "json": json.encode(pick(JSON)),
        "terms": terms,
        "players": pick(((), (), (("a", "A", True),), (("a", "A", True), ("a", "\x1b", False)))),
        "turns": pick((0, 0, 0, 1, 2**40)),
        "left_ms": pick((0, 0, 0, 50_000, 2**40)),
        "spent_ms": pick((0, 2**32 - 1)),
        "stream": b"s" * 8,
        **dict.fromkeys(("check", "rules_check"), random.randbytes(4)),
        **dict.fromkeys(("live", "sender_first"), random.random() < 0.8),
        **{name: pick(TEXTS) for name in ("name", "text", "started")},
    }
    kind = pick((*m.LAYOUTS, *[m.Fact] * 12, *[m.Request, m.Start, m.Opened] * 3))
    small = (0, 0, 0, 1, 1, 2)
    return kind(**{name: fields.get(name, pick(small)) for name in kind.__struct_fields__})


def random_calls(seed, length=60):
    random = Random(seed)
    return CUT.join(
        [bytes([seed % 256]), *(m.encode(random_message(random)) for _ in range(length))]
    )


def message(data):
    """The first byte says which end is the host. A call that is refused is followed by another."""
    how, *pieces = data.split(CUT)
    is_host = sum(how) % 2 == 0
    host = World().add("Home", modems=0, listens=is_host, joins=not is_host)
    seat = None
    for piece in pieces:
        seat = seat or _call(host, is_host)
        if host.step(lambda seat=seat, piece=piece: _read(seat, _mended(host, piece))):
            host.step(lambda seat=seat: seat.leave(endings.HANGUP))
            seat = None
        _act(host, len(piece) + sum(piece[-2:]))
        host.world.run(sum(piece[:3]) % 4 * 7)
    host.crash()
    host.boot()
    assert not any(game.unreadable for game in host.do(methods.ListGames()))


def _call(host, is_host):
    seat = PeerSeat(host.hall, host.lines[0], None, lambda _: None)
    host.step(lambda: seat.meet(KEY, Carrier(9600, incoming=is_host), b"o" * 8, b"t" * 8))
    greeting = m.decode(seat.outgoing(False).messages[0])
    for each in (replace(greeting, rank=2, holds=0, name="away"), m.Synced()):
        host.step(lambda each=each: _read(seat, m.encode(each)))
    return seat


def _read(seat, data):
    """Gives the ending of the call, if this ends it."""
    reading = seat.read(data)
    ending = reading.refusal or (seat.open() if reading.peer else None)
    for sent in seat.outgoing(True).messages:
        m.decode(sent)
    return ending or seat.delivered(seat._channel._sent, 0)


def _mended(host, piece):
    """So that a message can name a game, and its present turn."""
    with suppress(m.BadMessage):
        message, ids = m.decode(piece), host.store.games.page(0, 1)
        if getattr(message, "game", None) == LATEST and ids:
            message = replace(message, game=bytes.fromhex(ids[0]))
            if isinstance(message, m.Fact) and message.turns == 0:
                message = replace(message, turns=host.hall.tables.get(ids[0]).agreed.turns)
            return m.encode(message)
    return piece


def _act(host, choice):
    game = host.game
    if game and game.turn == "home" and choice % 3:
        host.send(methods.MakeMove(host.do(methods.GetLegalMoves())[0]))
    elif choice % 2:
        host.send(OWNERS[choice // 2 % len(OWNERS)])
