"""The whole screen: a margin of boxes at the left, the board at the right, keys below."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from teled.daemon.terminal import chat, dialer, keys, messages, pages, views
from teled.daemon.terminal.desk import CALLING, TEXT_COLOURS, Desk
from teled.daemon.terminal.rows import fit, frame, row_width, shorten, wrap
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


def screen(desk: Desk, columns: int, height: int, lit: bool) -> list[Row]:
    """`height` rows, each exactly `columns` wide."""
    if not fits(columns, height):
        text = "Make the window {}x{} or larger. It is {}x{}.".format(*SMALLEST, columns, height)
        return frame(wrap(text, max(columns, 1), Hue.YELLOW), columns, height)
    if desk.console.helping:
        return frame(pages.guide(desk), columns, height)
    used, tall = min(columns, LARGEST[0]), min(height, LARGEST[1]) - 1
    pane = WIDTH + (used - SMALLEST[0]) // 4
    scene = desk.view.draw(lit) if desk.view else Scene(pages.lobby(desk, lit))
    board = pages.modem_reply(desk.modem_reply) if desk.modem_reply else scene.board
    left = _margin(desk, scene, used - pane, tall, lit)
    right = [_title_bar(desk, pane), *frame(board, pane, tall - 1)]
    rows: list[Row] = [[*margin, *rest] for margin, rest in zip(left, right, strict=True)]
    key_line = fit(_key_line(desk), used, Hue.BAR) if desk.console.key_line else []
    return frame([*rows, key_line], columns, height)


def _title_bar(desk: Desk, columns: int) -> Row:
    lamp = Hue.GREEN if desk.connected else Hue.YELLOW if desk.state in CALLING else Hue.RED
    speed = f"  {desk.status.baud} baud " if desk.status else " "
    line = [
        Span("● " if desk.connected else "○ ", lamp, Hue.BAR),
        Span(desk.state.replace("_", " ").upper(), lamp, Hue.BAR, bold=True),
        Span(speed, Hue.TEXT, Hue.BAR),
    ]
    title = Span(
        f" {views.title(desk.game.game) if desk.game else 'teled'}", Hue.WHITE, Hue.BAR, True
    )
    return [*fit([title], columns - row_width(line), Hue.BAR), *line]


def _key_line(desk: Desk) -> Row:
    available = (
        ("f2", "Chat" if desk.steering else "Board", desk.shares_letters),
        ("f3", "First", desk.can_start),
        ("f4", "Second", desk.can_start),
        ("f5", "Colour", not desk.steering),
        ("f6", "Quit", True),
        ("f7", "Keys", True),
        ("f8", "Reset", desk.game is not None and not desk.playing),
        ("f9", "Clear", desk.connected and not desk.steering),
        ("ctrl r", "Resign", desk.playing),
        ("ctrl g", "Help", True),
        ("ctrl c", "Close", True),
    )
    row: list[Span] = []
    for key, meaning, shown in available:
        entry = [Span(" ", paper=Hue.BAR), *keys.hint(key, f"{meaning} ", Hue.BAR)]
        if shown and row_width([*row, *entry]) <= SMALLEST[0] + 1:
            row += entry
    return row


def _margin(desk: Desk, scene: Scene, columns: int, height: int, lit: bool) -> list[Row]:
    inner = columns - 4
    message = messages.system_message(desk, scene.prompt)
    said = wrap(message.text, inner, message.ink, bold=message.ink != Hue.TEXT)
    if message.banner:
        said.insert(0, [Span(message.banner if lit else "", Hue.YELLOW, bold=True)])
    middle = [_call_box(desk, inner, lit)] if desk.can_dial else [_keys_box(desk, scene, inner)]
    if desk.connected:
        middle += [Box(title, rows) for title, rows in scene.panels]
    # Four rules: above the system message and each message box, and at the foot.
    spare = height - 4 - sum(1 + len(box.rows) for box in middle)
    chat_rows = max(1, (spare - max(len(said), MESSAGE_ROWS if desk.connected else 6)) // 2)
    system = Box("SYSTEM MESSAGE", _padded(said, max(1, spare - 2 * chat_rows)))

    ink = TEXT_COLOURS[desk.console.text_colour]
    typing = desk.connected and not desk.steering
    home = chat.box(desk.chat["home"], inner + 2, chat_rows, ink, caret=typing)
    away = chat.box(desk.chat["away"], inner + 2, chat_rows, ink, caret=False)
    rows: list[Row] = []
    for box in (system, *middle):
        rows += _boxed(
            box._replace(rows=[[Span(" "), *row] for row in box.rows]), columns, not rows
        )
    rows += _boxed(Box("HOME MESSAGES", home, typing, "focus chat"), columns, name=desk.home)
    rows += _boxed(Box("AWAY MESSAGES", away), columns, name=desk.away if desk.connected else "")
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


def _call_box(desk: Desk, columns: int, lit: bool) -> Box:
    field = desk.dialer
    text = field.text
    while row_width([Span(text)]) > columns - 3:
        text = text[1:]
    line = [Span("► ", Hue.YELLOW), Span(text, Hue.WHITE, bold=True), Span("_" if lit else "")]
    enter = "answer" if desk.state == "ringing" and not text else "send"
    hints = _two_columns([("enter", enter), ("tab", "raw modes")], columns, 2)[:1]
    return Box("CALL", [[Span(dialer.MODES[field.mode], Hue.DIM)], line, *hints], focused=True)


def _keys_box(desk: Desk, scene: Scene, columns: int) -> Box:
    """The keys available now."""
    available: list[tuple[str, str]] = []
    if desk.state in CALLING:
        available = [("esc", "give up")]
    elif desk.can_answer:
        available = [("enter", "connect")]
    elif desk.can_start:
        available = [("f3", "first"), ("f4", "second")]
        available += [("f8", "reset")] if desk.game else []
        available += [("tab", views.title(desk.choice))] if desk.game and desk.games else []
    elif desk.playing:
        if not desk.move_sent and not (desk.shares_letters and desk.chatting):
            available = list(scene.keys)
        if desk.shares_letters:
            available += [("f2", "chat" if desk.steering else "board"), ("ctrl q", "quit")]
        else:
            available += [("letters", "chat")]
    height = 4 if desk.shares_letters else 2
    return Box("KEYS", _two_columns(available, columns, height), focused=desk.steering)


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
