"""Models in chosen states, made from the socket's schema with no daemon."""

from teled.daemon.api import schema
from teled.daemon.screen import layout
from teled.daemon.screen.display import Display
from teled.daemon.screen.input import press as press_key
from teled.daemon.screen.model import Model
from teled.games import catalog
from teled.games.view import Look

GARAGE = schema.Peer("g", "Garage")


def status(state="connected", **fields):
    peer = GARAGE if state == "connected" else None
    usual = {"peer": peer, "baud": 2400, "name": "Attic", "port": "modem", "games": catalog.names()}
    return schema.Status(state=state, **usual | fields)


def game(name="pente", *moves, position=None, first="home", **fields):
    sides = ("home", "away") if first == "home" else ("away", "home")
    usual = {
        "id": "1",
        "options": {},
        "start": catalog.load(name).board(position).position(),
        "peer": GARAGE,
        "name": "Attic",
        "suspended": False,
        "ply": len(moves),
        "turn": None if fields.get("result") else sides[len(moves) % 2],
        "position": "",
        "captures": schema.Captures(0, 0),
        "last": None,
        "result": None,
    }
    return schema.Game(game=name, first=first, moves=moves, **usual | fields)


def model(game=None, state="connected", *, home="", away="", look=None, guest=False, **fields):
    made = Model(Display(look or Look(), guest=guest))
    made.attach(schema.Snapshot("run", 0, status(state, **fields), game, schema.Chat(home, away)))
    return made


def press(model, *keys):
    """The commands that the keys give."""
    for key in keys:
        press_key(model, key)
    commands = list(model.commands)
    model.commands.clear()
    return commands


def shown(model, columns=80, rows=24, lit=True):
    return ["".join(span.text for span in row) for row in layout.screen(model, columns, rows, lit)]
