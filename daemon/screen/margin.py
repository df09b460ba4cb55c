"""Which boxes stand in the left margin, and what each holds."""

from teled.daemon.screen import (
    boxes,
    chat,
    dialer,
    listings,
    messages,
    move_list,
    views,
)
from teled.daemon.screen.boxes import Box
from teled.daemon.screen.display import TEXT_COLOURS
from teled.daemon.screen.model import Model
from teled.daemon.screen.rows import fit, shorten, width, wrap
from teled.daemon.screen.situation import CALLING
from teled.games.view import Hue, Row, Scene, Span

MESSAGE_ROWS = 3  # at least, so that the boxes below seldom move
KEYS_ROWS = 4  # during a game
CLUB_ROWS = 3  # at most, beside a board
NARROW_MOVES = 20  # columns of a list of moves that has none to spare
OPTION_ROWS = 3  # at most
LOW_SECONDS = 20  # a running clock below this is red


def requests(model: Model) -> list[tuple[str, str]]:
    hint = [("ctrl a", "hint")] if model.against_computer else []
    return [*hint, ("ctrl u", "undo"), ("ctrl w", "draw"), ("ctrl b", "back")]


def moves_box(model: Model, columns: int, height: int) -> Box:
    rows = move_list.rows(model.game.moves if model.game else (), columns - 3, height)
    return Box("MOVES", boxes.padded(rows, height), key="ctrl b", indented=columns > NARROW_MOVES)


def draw(
    model: Model, scene: Scene, moves: Box | None, columns: int, height: int, lit: bool
) -> list[Row]:
    inner = columns - 4
    message = messages.system_message(model, scene.prompt)
    said = wrap(message.text, inner, message.ink, bold=message.ink != Hue.TEXT)
    if message.banner:
        said.insert(0, [Span(message.banner if lit else "", Hue.YELLOW, bold=True)])
    has_call_box = model.can_dial and not model.at_a_table and model.entry is None
    middle = [_call_box(model, inner, lit) if has_call_box else _keys_box(model, scene, inner)]
    if model.at_a_table:
        middle += [*(Box(title, rows) for title, rows in scene.panels), *_game_box(model, inner)]
    middle += [moves] if moves else []
    middle += _club_box(model, inner)
    # Four rules: above the system message and each message box, and at the foot.
    spare = height - 4 - sum(1 + len(box.rows) for box in middle)
    chat_rows = max(2, spare - max(len(said), MESSAGE_ROWS if model.at_a_table else 6))
    system = Box("SYSTEM MESSAGE", boxes.padded(said, max(1, spare - chat_rows)))
    chats = _chat_boxes(model, inner + 2, chat_rows)
    return boxes.stack([system, *middle, *chats], columns, height)


def _club_box(model: Model, columns: int) -> list[Box]:
    """What waits for the player, and the latest news. During a game there is no room for it."""
    if model.on_turn or model.live:
        return []
    height = CLUB_ROWS if model.shows_board and model.at_a_table else 2 * CLUB_ROWS
    waiting = model.club.waiting(model.game)
    rows = [row for line in waiting for row in wrap(line, columns, Hue.YELLOW)][:height]
    news: list[Row] = []
    for line in reversed(model.club.news):
        wrapped = wrap(shorten(line, height * columns), columns, Hue.CYAN)
        if len(rows) + len(news) + len(wrapped) > height:
            news = news or wrapped[: height - len(rows)]
            break
        news = wrapped + news
    return [Box("CLUB", [*rows, *news], key="club news")] if rows or news else []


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
    home_note = "F2 to type" if model.steering else "" if model.watching else model.home
    is_heard = model.connected and not model.watching
    away_note = "^V for all" if needed > away_rows else model.away if is_heard else ""
    return [
        Box("HOME MESSAGES", home, typing, "focus chat", home_note, indented=False),
        Box("AWAY MESSAGES", away, False, "ctrl v", away_note, indented=False),
    ]


def _game_box(model: Model, columns: int) -> list[Box]:
    """The options and clocks of the game that is on, or else the score. It may have nothing."""
    rows: list[Row] = []
    if model.game and (chosen := views.describe_options(model.game.game, model.game.options)):
        rows += wrap(chosen, columns)[:OPTION_ROWS]
    if model.game and (model.playing or model.watching):
        rows += _clocks(model, columns)
        note = " ".join(filter(None, ["rated" * model.game.rated, model.game.time_control]))
        return [Box("GAME", rows, note=note)] if rows or note else []
    score = messages.score(model).rstrip(".")
    return [Box("SCORE", wrap(score, columns))] if score else []


def _clocks(model: Model, columns: int) -> list[Row]:
    row: list[Span] = []
    for side, name in model.players:
        if (left := model.seconds_left(side)) is None:
            return []
        reading = f" {listings.time_left(left)} "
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
    if model.state in CALLING and not model.playing:
        available = [("esc", "give up")]
    elif model.can_answer and not model.playing:
        available = [("enter", "connect")]
    elif model.watching and not model.choosing:
        available = [
            ("f8", "leave"),
            ("ctrl b", "look back"),
            ("letters", "talk"),
            ("/", "command"),
        ]
    elif model.can_start and not model.playing:
        available = [("f3", "first"), ("f4", "second")]
        available += [("f8", "reset")] if model.game else []
        available += [("ctrl b", "look back")] if model.game or not model.display.guest else []
        available += [("/", "command")] if not (model.game or model.display.solo) else []
        if model.game or model.choosing:
            available += [("tab", "new game") if model.shows_board else ("esc", "back")]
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
            available += [("letters", "chat"), ("/", "type move"), *requests(model)]
    elif model.status:
        available = [("/", "command")]
    height = KEYS_ROWS if model.playing else 2
    if model.entry is not None:
        available = [("enter", "send"), ("esc", "cancel")]
        available += [] if model.entry or model.display.solo else [("tab", "the club")]
        hints = boxes.two_columns(available, columns, max(2, height - 1))
        return Box(
            "MOVE OR COMMAND", [_field(model.entry, columns, chat.CARET), *hints], focused=True
        )
    return Box("KEYS", boxes.two_columns(available, columns, height), focused=model.steering)
