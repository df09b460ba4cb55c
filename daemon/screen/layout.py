"""The whole screen: a margin of boxes at the left, the board at the right, keys below."""

from collections.abc import Iterable
from functools import lru_cache

from teled.daemon.screen import (
    boxes,
    chat,
    dialer,
    keys,
    lobby,
    messages,
    move_list,
    views,
    wording,
)
from teled.daemon.screen.boxes import Box
from teled.daemon.screen.display import TEXT_COLOURS
from teled.daemon.screen.model import CALLING, Model
from teled.daemon.screen.page import BODY_COLUMNS, BODY_ROWS, Sheet
from teled.daemon.screen.rows import fit, frame, row_width, shorten, width, wrap
from teled.games.view import WIDTH, Hue, Row, Scene, Span

SMALLEST = (80, 24)  # columns, rows
LARGEST = (104, 32)  # a bigger terminal gets a border
WIDE, TALL = 100, 30  # from either of these sizes, the moves are listed
MOVES_ROWS = 4  # in a window that is only tall
MESSAGE_ROWS = 3  # at least, so that the boxes below seldom move
KEYS_ROWS = 4  # during a game
OPTION_ROWS = 3  # at most
LOW_SECONDS = 20  # a running clock below this is red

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
    listed = _moves_box(model, used - pane, MOVES_ROWS) if scene and height >= TALL else None
    scene = scene or Scene(lobby.lobby(model, lit))
    board = lobby.modem_reply(model.modem_reply) if model.modem_reply else scene.board
    left = _margin(model, scene, None if aside else listed, used - aside - pane, tall, lit)
    right = [_title_bar(model, pane), *frame(board, pane, tall - 1)]
    rows: list[Row] = [[*margin, *rest] for margin, rest in zip(left, right, strict=True)]
    if aside:
        moves = boxes.stack([_moves_box(model, aside, tall - 2)], aside, tall)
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
    if model.connected and model.peer and model.peer.guest:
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
        ("f2", "Chat" if model.steering else "Board", model.shares_letters),
        ("f3", "First", model.can_start),
        ("f4", "Second", model.can_start),
        ("f5", "Colour", not model.steering),
        ("f6", "Quit", True),
        ("f7", "Keys", True),
        ("f8", "Reset", model.game is not None and not model.playing),
        ("f9", "Clear", model.connected and not model.steering),
        *((key, meaning.title(), model.shares_letters) for key, meaning in _requests(model)),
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


def _hints(available: Iterable[tuple[str, str]]) -> Row:
    return [
        span
        for key, meaning in available
        for span in (Span(" ", paper=Hue.BAR), *keys.hint(key, f"{meaning} ", Hue.BAR))
    ]


def _requests(model: Model) -> list[tuple[str, str]]:
    hint = [("ctrl a", "hint")] if model.against_computer else []
    return [*hint, ("ctrl u", "undo"), ("ctrl w", "draw"), ("ctrl b", "back")]


def _moves_box(model: Model, columns: int, height: int) -> Box:
    rows = move_list.rows(model.game.moves if model.game else (), columns - 3, height)
    return Box(
        "MOVES", boxes.padded(rows, height), key="ctrl b", indented=columns > WIDE - SMALLEST[0]
    )


def _margin(
    model: Model, scene: Scene, moves: Box | None, columns: int, height: int, lit: bool
) -> list[Row]:
    inner = columns - 4
    message = messages.system_message(model, scene.prompt)
    said = wrap(message.text, inner, message.ink, bold=message.ink != Hue.TEXT)
    if message.banner:
        said.insert(0, [Span(message.banner if lit else "", Hue.YELLOW, bold=True)])
    middle = [_call_box(model, inner, lit)] if model.can_dial else [_keys_box(model, scene, inner)]
    if model.connected:
        middle += [*(Box(title, rows) for title, rows in scene.panels), *_game_box(model, inner)]
    middle += [moves] if moves else []
    # Four rules: above the system message and each message box, and at the foot.
    spare = height - 4 - sum(1 + len(box.rows) for box in middle)
    chat_rows = max(2, spare - max(len(said), MESSAGE_ROWS if model.connected else 6))
    system = Box("SYSTEM MESSAGE", boxes.padded(said, max(1, spare - chat_rows)))
    chats = _chat_boxes(model, inner + 2, chat_rows)
    return boxes.stack([system, *middle, *chats], columns, height)


def _chat_boxes(model: Model, columns: int, height: int) -> list[Box]:
    """They share `height` rows evenly, unless one needs more for its last line."""
    typing = model.connected and not model.steering and model.entry is None
    ours, theirs = model.chat["home"], model.chat["away"]
    spare = height - chat.rows_needed(ours, columns, caret=typing)
    needed = chat.rows_needed(theirs, columns, caret=False)
    away_rows = min(height - 1, max(needed, min(spare, height - height // 2)))
    ink, bold = TEXT_COLOURS[model.display.text_colour], not model.display.look.slow
    home = chat.box(ours, columns, height - away_rows, ink, caret=typing, bold=bold)
    away = chat.box(theirs, columns, away_rows, ink, caret=False, bold=bold)
    home_note = "F2 to type" if model.steering else model.home
    away_note = "^V for all" if needed > away_rows else model.away if model.connected else ""
    return [
        Box("HOME MESSAGES", home, typing, "focus chat", home_note, indented=False),
        Box("AWAY MESSAGES", away, False, "ctrl v", away_note, indented=False),
    ]


def _game_box(model: Model, columns: int) -> list[Box]:
    """The options and clocks of the game that is on, or else the score. It may have nothing."""
    rows: list[Row] = []
    if model.game and (chosen := views.describe_options(model.game.game, model.game.options)):
        rows += wrap(chosen, columns)[:OPTION_ROWS]
    if model.playing:
        rows += _clocks(model, columns)
        note = (model.game and model.game.time_control) or ""
        return [Box("GAME", rows, note=note)] if rows else []
    score = messages.score(model).rstrip(".")
    return [Box("SCORE", wrap(score, columns))] if score else []


def _clocks(model: Model, columns: int) -> list[Row]:
    row: list[Span] = []
    for side, name in model.players:
        if (left := model.seconds_left(side)) is None:
            return []
        reading = f" {wording.time_left(left)} "
        ink, paper = Hue.WHITE, Hue.SCREEN
        if model.game and model.game.turn == side and not model.display.look.slow:
            ink, paper = Hue.BLACK, Hue.RED if left < LOW_SECONDS else Hue.YELLOW
        label = shorten(name, max(2, columns // 2 - len(reading) - 1))
        row += fit([Span(reading, ink, paper, bold=True), Span(f" {label}")], columns // 2)
    return [row]


def _call_box(model: Model, columns: int, lit: bool) -> Box:
    field = model.dialer
    line = _field(field.text, columns, Span("_" if lit else ""))
    enter = "answer" if model.state == "ringing" and not field.text else "send"
    hints = boxes.two_columns([("enter", enter), ("tab", "raw modes")], columns, 2)[:1]
    return Box("CALL", [[Span(dialer.MODES[field.mode], Hue.DIM)], line, *hints], focused=True)


def _field(text: str, columns: int, caret: Span) -> Row:
    """The end of a line that is being typed."""
    while width(text) > columns - 3:
        text = text[1:]
    return [Span("► ", Hue.YELLOW), Span(text, Hue.WHITE, bold=True), caret]


def _keys_box(model: Model, scene: Scene, columns: int) -> Box:
    """The keys available now."""
    available: list[tuple[str, str]] = []
    if model.state in CALLING:
        available = [("esc", "give up")]
    elif model.can_answer:
        available = [("enter", "connect")]
    elif model.can_start:
        available = [("f3", "first"), ("f4", "second")]
        available += [("f8", "reset")] if model.game else []
        available += [("ctrl b", "look back")] if model.game or not model.display.guest else []
        if model.game:
            available += [("tab", "new game") if model.shows_board else ("esc", "last board")]
    elif model.playing:
        just_moved = model.move_sent and not model.display.look.slow
        if not just_moved and not (model.shares_letters and model.chatting):
            available = list(scene.keys)
        if model.shares_letters:
            leave = "f6" if model.display.guest else "ctrl q"  # a guest's ^Q is flow control
            available += [("f2", "chat" if model.steering else "board"), (leave, "quit")]
            if model.steering and model.game and views.lessons(model.game.game):
                available += [("?", "pieces")]
            available += (
                [("/", "type move")] if model.steering and len(available) < 2 * KEYS_ROWS else []
            )
        else:
            available += [("letters", "chat"), ("/", "type move"), *_requests(model)]
    height = KEYS_ROWS if model.playing else 2
    if model.entry is not None:
        hints = boxes.two_columns([("enter", "play it"), ("esc", "cancel")], columns, height - 1)
        return Box("MOVE", [_field(model.entry, columns, chat.CARET), *hints], focused=True)
    return Box("KEYS", boxes.two_columns(available, columns, height), focused=model.steering)
