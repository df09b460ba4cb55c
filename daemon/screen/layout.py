"""The whole screen: a margin of boxes at the left, the board at the right, keys below."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from teled.daemon.screen import chat, dialer, keys, messages, pages, views
from teled.daemon.screen.model import CALLING, TEXT_COLOURS, Model
from teled.daemon.screen.rows import fit, frame, row_width, shorten, wrap
from teled.games.view import WIDTH, Hue, Row, Scene, Span

SMALLEST = (80, 24)  # columns, rows
LARGEST = (104, 32)  # a bigger terminal gets a border
MESSAGE_ROWS = 3  # at least, so that the boxes below seldom move


class Box(NamedTuple):
    title: str
    rows: Sequence[Row]
    focused: bool = False
    key: str = ""  # what a click anywhere in it presses


def fits(columns: int, height: int) -> bool:
    return columns >= SMALLEST[0] and height >= SMALLEST[1]


def screen(model: Model, columns: int, height: int, lit: bool) -> list[Row]:
    """`height` rows, each exactly `columns` wide."""
    if not fits(columns, height):
        text = "Make the window {}x{} or larger. It is {}x{}.".format(*SMALLEST, columns, height)
        return frame(wrap(text, max(columns, 1), Hue.YELLOW), columns, height)
    if model.display.helping:
        return frame(pages.guide(model), columns, height)
    used, tall = min(columns, LARGEST[0]), min(height, LARGEST[1]) - 1
    pane = WIDTH + (used - SMALLEST[0]) // 4
    scene = model.view.draw(lit) if model.view else Scene(pages.lobby(model, lit))
    board = pages.modem_reply(model.modem_reply) if model.modem_reply else scene.board
    left = _margin(model, scene, used - pane, tall, lit)
    right = [_title_bar(model, pane), *frame(board, pane, tall - 1)]
    rows: list[Row] = [[*margin, *rest] for margin, rest in zip(left, right, strict=True)]
    key_line = fit(_key_line(model), used, Hue.BAR) if model.display.key_line else []
    return frame([*rows, key_line], columns, height)


def _title_bar(model: Model, columns: int) -> Row:
    lamp = Hue.GREEN if model.connected else Hue.YELLOW if model.state in CALLING else Hue.RED
    speed = f"  {model.status.baud} baud " if model.status else " "
    line = [
        Span("● " if model.connected else "○ ", lamp, Hue.BAR),
        Span(model.state.replace("_", " ").upper(), lamp, Hue.BAR, bold=True),
        Span(speed, Hue.TEXT, Hue.BAR),
    ]
    title = Span(
        f" {views.title(model.game.game) if model.game else 'teled'}", Hue.WHITE, Hue.BAR, True
    )
    return [*fit([title], columns - row_width(line), Hue.BAR), *line]


def _key_line(model: Model) -> Row:
    available = (
        ("f2", "Chat" if model.steering else "Board", model.shares_letters),
        ("f3", "First", model.can_start),
        ("f4", "Second", model.can_start),
        ("f5", "Colour", not model.steering),
        ("f6", "Quit", True),
        ("f7", "Keys", True),
        ("f8", "Reset", model.game is not None and not model.playing),
        ("f9", "Clear", model.connected and not model.steering),
        ("ctrl r", "Resign", model.playing),
        ("ctrl g", "Help", True),
        ("ctrl c", "Close", not model.display.guest),
    )
    row: list[Span] = []
    for key, meaning, shown in available:
        entry = [Span(" ", paper=Hue.BAR), *keys.hint(key, f"{meaning} ", Hue.BAR)]
        if shown and row_width([*row, *entry]) <= SMALLEST[0] + 1:
            row += entry
    return row


def _margin(model: Model, scene: Scene, columns: int, height: int, lit: bool) -> list[Row]:
    inner = columns - 4
    message = messages.system_message(model, scene.prompt)
    said = wrap(message.text, inner, message.ink, bold=message.ink != Hue.TEXT)
    if message.banner:
        said.insert(0, [Span(message.banner if lit else "", Hue.YELLOW, bold=True)])
    middle = [_call_box(model, inner, lit)] if model.can_dial else [_keys_box(model, scene, inner)]
    if model.connected:
        middle += [Box(title, rows) for title, rows in scene.panels]
    # Four rules: above the system message and each message box, and at the foot.
    spare = height - 4 - sum(1 + len(box.rows) for box in middle)
    chat_rows = max(1, (spare - max(len(said), MESSAGE_ROWS if model.connected else 6)) // 2)
    system = Box("SYSTEM MESSAGE", _padded(said, max(1, spare - 2 * chat_rows)))

    ink = TEXT_COLOURS[model.display.text_colour]
    typing = model.connected and not model.steering
    home = chat.box(model.chat["home"], inner + 2, chat_rows, ink, caret=typing)
    away = chat.box(model.chat["away"], inner + 2, chat_rows, ink, caret=False)
    rows: list[Row] = []
    for box in (system, *middle):
        rows += _boxed(
            box._replace(rows=[[Span(" "), *row] for row in box.rows]), columns, not rows
        )
    rows += _boxed(Box("HOME MESSAGES", home, typing, "focus chat"), columns, name=model.home)
    rows += _boxed(Box("AWAY MESSAGES", away), columns, name=model.away if model.connected else "")
    return [*rows[: height - 1], [Span(f"╰{'─' * (columns - 2)}╯", Hue.FAINT)]]


def _boxed(box: Box, columns: int, top: bool = False, name: str = "") -> list[Row]:
    """A box's top rule and its sides. The next box's rule closes it."""
    left, right = "╭╮" if top else "├┤"
    ink, paper = (Hue.BLACK, Hue.CYAN) if box.focused else (Hue.CYAN, Hue.SCREEN)
    rule = [Span(f"{left}─", Hue.FAINT), Span(f" {box.title} ", ink, paper, bold=True, key=box.key)]
    tail = [Span(f" {shorten(name, columns - 22)} ", Hue.DIM)] if name else []
    rule += [Span("─" * (columns - 2 - row_width([*rule, *tail])), Hue.FAINT), *tail]
    rows: list[Row] = [[*fit(rule, columns - 2), Span(f"─{right}", Hue.FAINT)]]
    side = Span("│", Hue.FAINT)
    for row in box.rows:
        inside = fit(row, columns - 2)
        rows.append([side, *(replace(span, key=span.key or box.key) for span in inside), side])
    return rows


def _call_box(model: Model, columns: int, lit: bool) -> Box:
    field = model.dialer
    text = field.text
    while row_width([Span(text)]) > columns - 3:
        text = text[1:]
    line = [Span("► ", Hue.YELLOW), Span(text, Hue.WHITE, bold=True), Span("_" if lit else "")]
    enter = "answer" if model.state == "ringing" and not text else "send"
    hints = _two_columns([("enter", enter), ("tab", "raw modes")], columns, 2)[:1]
    return Box("CALL", [[Span(dialer.MODES[field.mode], Hue.DIM)], line, *hints], focused=True)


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
        available += [("tab", views.title(model.choice))] if model.game and model.games else []
    elif model.playing:
        if not model.move_sent and not (model.shares_letters and model.chatting):
            available = list(scene.keys)
        if model.shares_letters:
            available += [("f2", "chat" if model.steering else "board"), ("ctrl q", "quit")]
        else:
            available += [("letters", "chat")]
    height = 4 if model.shares_letters else 2
    return Box("KEYS", _two_columns(available, columns, height), focused=model.steering)


def _two_columns(available: Sequence[tuple[str, str]], columns: int, height: int) -> list[Row]:
    hints = [keys.hint(key, meaning, alternative=True) for key, meaning in available]
    rows: list[Row] = []
    for at in range(0, len(hints), 2):
        second = hints[at + 1] if at + 1 < len(hints) else []
        gap = max(row_width(hints[at]) + 1, min(columns // 2 + 1, columns - row_width(second)))
        rows.append([*fit(hints[at], gap), *second])
    return _padded(rows, max(height, len(rows)))


def _padded(rows: Sequence[Row], height: int) -> list[Row]:
    return [rows[at] if at < len(rows) else [] for at in range(height)]
