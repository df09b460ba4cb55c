"""The whole screen: a margin of boxes at the left, the board at the right, keys below."""

from collections.abc import Iterable
from functools import lru_cache

from teled.daemon.screen import (
    boxes,
    keys,
    lobby,
    margin,
    messages,
    views,
)
from teled.daemon.screen.model import Model
from teled.daemon.screen.page import BODY_COLUMNS, BODY_ROWS, Sheet
from teled.daemon.screen.rows import fit, frame, row_width, shorten, wrap
from teled.daemon.screen.situation import CALLING
from teled.games.view import WIDTH, Hue, Row, Scene, Span

SMALLEST = (80, 24)  # columns, rows
LARGEST = (104, 32)  # a bigger terminal gets a border
WIDE, TALL = 100, 30  # from either of these sizes, the moves are listed
MOVES_ROWS = 4  # in a window that is only tall

_FIRST_TO_GO = ("ctrl c", "f7", "f5", "f9", "ctrl b")  # from a key line that is too long
_NETWORK_STATES = {"no_port": "not connected", "idle": "not connected", "hanging_up": "leaving"}


def fits(columns: int, height: int) -> bool:
    return columns >= SMALLEST[0] and height >= SMALLEST[1]


def screen(model: Model, columns: int, height: int, lit: bool) -> list[Row]:
    """`height` rows, each exactly `columns` wide."""
    if not fits(columns, height):
        return _too_small(columns, height)
    if pages := model.display.pages:
        return page(pages[-1].draw(lit), columns, height, messages.alert(model))
    used, tall = min(columns, LARGEST[0]), min(height, LARGEST[1]) - 1
    scene = model.view.draw(lit) if model.view and model.shows_board else None
    aside = used - SMALLEST[0] if scene and used >= WIDE else 0
    pane = WIDTH + (used - aside - SMALLEST[0]) // 4
    listed = margin.moves_box(model, used - pane, MOVES_ROWS) if scene and height >= TALL else None
    scene = scene or Scene(lobby.lobby(model, lit))
    board = lobby.modem_reply(model.modem_reply) if model.modem_reply else scene.board
    left = margin.draw(model, scene, None if aside else listed, used - aside - pane, tall, lit)
    right = [_title_bar(model, pane), *frame(board, pane, tall - 1)]
    rows: list[Row] = [[*box, *rest] for box, rest in zip(left, right, strict=True)]
    if aside:
        moves = boxes.stack([margin.moves_box(model, aside, tall - 2)], aside, tall)
        rows = [[*row, *rest] for row, rest in zip(rows, moves, strict=True)]
    rows.append(_key_line(model, used) if model.display.key_line else fit([], used))
    return rows if (used, len(rows)) == (columns, height) else frame(rows, columns, height)


def page(sheet: Sheet, columns: int, height: int, alert: str = "") -> list[Row]:
    """A page in place of the game. `alert` says what the game behind it needs."""
    if not fits(columns, height):
        return _too_small(columns, height)
    warning = [Span(f" {alert} ", Hue.BLACK, Hue.YELLOW, bold=True)] if alert else []
    title = [Span(f" {sheet.title}", Hue.WHITE, Hue.BAR, bold=True)]
    top = [*fit(title, BODY_COLUMNS - row_width(warning), Hue.BAR), *warning]
    foot = fit(_hints(sheet.keys), BODY_COLUMNS, Hue.BAR)
    return frame([top, *frame(sheet.body, BODY_COLUMNS, BODY_ROWS), foot], columns, height)


def _too_small(columns: int, height: int) -> list[Row]:
    text = "Make the window {}x{} or larger. It is {}x{}.".format(*SMALLEST, columns, height)
    return frame(wrap(text, max(columns, 1), Hue.YELLOW), columns, height)


def _title_bar(model: Model, columns: int) -> Row:
    lamp = Hue.GREEN if model.connected else Hue.YELLOW if model.state in CALLING else Hue.RED
    state = model.state.replace("_", " ")
    speed = f"  {model.status.baud} baud " if model.status else " "
    peer = model.status.peer if model.status and model.connected else None
    if peer and peer.guest:
        state = "guest"
    if model.display.solo:
        state, speed = (
            f"level {model.display.level or ''}" if model.against_computer else "hotseat",
            " ",
        )
    elif model.on_network:
        origin = model.status.origin if model.status and model.connected else None
        state = _NETWORK_STATES.get(model.state, state)
        speed = f"  {shorten(origin, 16)} " if origin else " "
    if peer and peer.sealed:
        proof = "verified" if peer.verified else "sealed"
        speed = f"  {proof} " if model.on_network else f"{speed}{proof} "
    line = [
        Span("● " if model.connected else "○ ", lamp, Hue.BAR),
        Span(state.upper(), lamp, Hue.BAR, bold=True),
        Span(speed, Hue.TEXT, Hue.BAR),
    ]
    name = views.title(model.game.game, model.game.options) if model.game else "teled"
    title = Span(f" {name}", Hue.WHITE, Hue.BAR, bold=True)
    return [*fit([title], columns - row_width(line), Hue.BAR), *line]


def _key_line(model: Model, columns: int) -> Row:
    """In a game that steers with letters the KEYS box is full, so the requests are here."""
    available = (
        ("f1", "Club", _has_club(model)),
        ("f2", _other_focus(model), bool(_other_focus(model))),
        ("f3", "First", model.can_start),
        ("f4", "Second", model.can_start),
        ("f5", "Colour", not model.steering),
        ("f6", "Quit", True),
        ("f7", "Keys", True),
        (
            "f8",
            "Leave" if model.watching else "Reset",
            model.game is not None and not model.playing,
        ),
        ("f9", "Clear", model.connected and not model.steering),
        *((key, meaning.title(), model.shares_letters) for key, meaning in margin.requests(model)),
        ("ctrl r", "Resign", model.playing),
        ("ctrl b", "Games", not model.connected),
        ("ctrl g", "Help", True),
        ("ctrl c", "Close", not (model.display.guest or model.display.own_daemon)),
    )
    return _fit_keys(tuple((key, meaning) for key, meaning, on in available if on), columns)


@lru_cache(maxsize=64)
def _fit_keys(available: Iterable[tuple[str, str]], columns: int) -> Row:
    shown = dict(available)
    for key in _FIRST_TO_GO:
        if row_width(_hints(shown.items())) > columns + 1:
            shown.pop(key, None)
    return fit(_hints(shown.items()), columns, Hue.BAR)


def _other_focus(model: Model) -> str:
    """What F2 turns to, if anything."""
    if model.takes_turns_with_the_line:
        return "Call" if model.posting else "Board"
    return ("Chat" if model.steering else "Board") if model.shares_letters else ""


def _has_club(model: Model) -> bool:
    """Whether F1 opens it."""
    return model.status is not None and not (model.unfinished or model.display.solo)


def _hints(available: Iterable[tuple[str, str]]) -> Row:
    return [
        span
        for key, meaning in available
        for span in (Span(" ", paper=Hue.BAR), *keys.hint(key, f"{meaning} ", Hue.BAR))
    ]
