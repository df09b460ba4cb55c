"""Models in chosen states, made from the socket's schema with no daemon."""

from teled.daemon.api import methods, schema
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


def model(
    game=None, state="connected", *, home="", away="", look=None, guest=False, solo=False, **fields
):
    made = Model(Display(look or Look(), guest=guest, solo=solo))
    made.attach(schema.Snapshot("run", 0, status(state, **fields), game, schema.Chat(home, away)))
    answer(made, methods.SetLevel, 2)
    return made


def press(model, *keys):
    """The commands that the keys give, less those that only fetch something."""
    for key in keys:
        press_key(model, key)
    commands = [each for each in model.commands if not isinstance(each, methods.LOOKING)]
    for each in commands:
        model.commands.remove(each)
    return commands


def answer(model, kind, result):
    """Reply to each waiting command of this kind."""
    for command in [each for each in model.commands if isinstance(each, kind)]:
        model.commands.remove(command)
        model.replied(command, result)


def shown(model, columns=80, rows=24, lit=True):
    return ["".join(span.text for span in row) for row in layout.screen(model, columns, rows, lit)]
