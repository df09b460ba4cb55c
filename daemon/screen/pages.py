"""The pages shown instead of a board: the welcome, the choice of game, a modem's reply, help."""

from collections.abc import Sequence

from teled.daemon.screen import keys, views
from teled.daemon.screen.model import Model
from teled.daemon.screen.rows import centred, fit, shorten, wrap
from teled.games.view import HEIGHT, Hue, Row, Span

PAGE_WIDTH = 41  # columns
LISTED_GAMES = 4

_LOGO = (
    " ██          ██            ██",
    "▀██▀▀ ▄█▀▀█▄ ██ ▄█▀▀█▄ ▄█▀▀██",
    " ██   ██▀▀▀▀ ██ ██▀▀▀▀ ██  ██",
    "  ▀▀▀  ▀▀▀▀  ▀▀  ▀▀▀▀   ▀▀▀▀▀",
)
_ASCII_LOGO = (
    " _       _          _ ",
    "| |_ ___| | ___  __| |",
    "| __/ -_) |/ -_)/ _` |",
    " \\__\\___|_|\\___|\\__,_|",
)
# The lamps on a modem's front, and the states in which each is lit.
_OFF_HOOK = ("dialing", "answering", "waiting", "connected", "hanging_up")
_LAMPS = {
    "READY": ("idle", "ringing", "redialing", *_OFF_HOOK),
    "RING": ("ringing",),
    "OFF HOOK": _OFF_HOOK,
    "CARRIER": ("waiting", "connected"),
}
_HOW_TO_CALL = (
    ("To call", "type a number and press Enter"),
    ("", "555-0002, or Wi-Fi host:port"),
    ("To answer", "press Enter when it rings"),
    ("Commands", "ATI, ATDT5550002, ATA, ..."),
)
_GUIDE = {
    "f2": "to chat and back",
    "f3": "start, and go first",
    "f4": "start, and go second",
    "f5": "colour of the messages",
    "f6": "twice: quit and hang up",
    "f7": "key line on or off",
    "f8": "reset, after the end",
    "f9": "clear your messages",
    "f10": "this page",
    "ctrl a": "answer",
    "ctrl d": "twice: hang up and stay",
    "ctrl r": "twice: resign",
    "ctrl q": "quit and hang up now",
    "ctrl c": "close; the call stays up",
}
_DEMO_GUIDE = _GUIDE | {"ctrl c": "end the demo"}
_GUEST_GUIDE = {key: text for key, text in _GUIDE.items() if key[0] == "f" or key == "ctrl r"}


def lobby(model: Model, lit: bool) -> list[Row]:
    """The page while no game is on the board."""
    unicode = model.display.look.unicode
    logo = [
        [Span(line, Hue.CYAN, bold=not unicode)] for line in (_LOGO if unicode else _ASCII_LOGO)
    ]
    head = [centred(row, PAGE_WIDTH) for row in (*logo, [], _lamps(model, lit))]
    body = _choice(model) if model.connected else _welcome(model)
    return [fit(row, PAGE_WIDTH) for row in (*head, [], *body)]


def modem_reply(lines: Sequence[str]) -> list[Row]:
    """The command and what the modem said: the end of it, if it is long."""
    command, *reply = lines
    rows = [row for line in reply for row in wrap(line, PAGE_WIDTH + 4, Hue.GREEN)]
    heading = fit([Span(command, Hue.WHITE, bold=True)], PAGE_WIDTH + 4)
    return [heading, *rows[3 - HEIGHT :], [], [Span("Any key puts this away.", Hue.DIM)]]


def guide(model: Model) -> list[Row]:
    """Every key: the terminal's beside those of the current game."""
    name = model.game.game if model.game else model.choice
    view = views.view_class(name)
    left: list[Row] = [[Span("EVERYWHERE", Hue.CYAN, bold=True)], []]
    display = model.display
    entries = _GUEST_GUIDE if display.guest else _DEMO_GUIDE if display.demo_number else _GUIDE
    for key, meaning in entries.items():
        both = (key, keys.ALTERNATIVES.get(key, ""))
        left.append(_entry(" ".join(map(keys.label, both)), 8, meaning))
    right: list[Row] = [[Span(views.title(name).upper(), Hue.CYAN, bold=True)], []]
    right += [*wrap(view.about, 41), [], *(_entry(key, 13, meaning) for key, meaning in view.guide)]
    blank: list[Row] = [[]] * HEIGHT
    pairs = zip(left + blank, right + blank, strict=False)
    rows = [[*fit(ours, 35), *fit(theirs, 41)] for ours, theirs in pairs]
    footer = Span("^X means Control-X. Any key closes this page.", Hue.DIM)
    return [*rows[: min(max(len(left), len(right)), HEIGHT)], [], [footer]]


def _entry(key: str, columns: int, meaning: str) -> Row:
    return [Span(key.ljust(columns), Hue.YELLOW, bold=True), Span(meaning)]


def _lamps(model: Model, lit: bool) -> Row:
    row = []
    for name, states in _LAMPS.items():
        on = model.state in states and (lit or name != "RING")
        row += [
            Span(" ●" if on else " ○", Hue.RED if on else Hue.FAINT, Hue.BAR),
            Span(f" {name} ", Hue.TEXT if on else Hue.DIM, Hue.BAR),
        ]
    return row


def _welcome(model: Model) -> list[Row]:
    if model.status is None:
        return []
    port = centred([Span(shorten(model.status.port, PAGE_WIDTH), Hue.DIM)], PAGE_WIDTH)
    if model.status.direct:
        advice = "There is no modem, so nothing to dial. The other end must run teled too."
        return [port, [], *wrap(advice, PAGE_WIDTH)]
    advice_rows = [
        [Span(f"{task:11}", Hue.CYAN, bold=True), Span(how, Hue.TEXT if task else Hue.DIM)]
        for task, how in _HOW_TO_CALL
    ]
    return [port, [], *advice_rows]


def _choice(model: Model) -> list[Row]:
    if not model.games:
        return wrap(f"You and {model.away} have no game in common, but can chat.", PAGE_WIDTH)
    rows: list[Row] = [[Span("Choose a game", Hue.CYAN, bold=True), Span("  Up, Down", Hue.DIM)]]
    first = max(0, model.games.index(model.choice) + 1 - LISTED_GAMES)
    for name in model.games[first : first + LISTED_GAMES]:
        chosen = name == model.choice
        text = f" {'►' if chosen else ' '} {views.title(name)}".ljust(PAGE_WIDTH)
        ink, paper = (Hue.BLACK, Hue.CYAN) if chosen else (Hue.TEXT, Hue.SCREEN)
        rows.append([Span(text, ink, paper, bold=chosen, key=f"choose {name}")])
    blank: list[Row] = [[]] * 3
    about = [*wrap(views.view_class(model.choice).about, PAGE_WIDTH, Hue.DIM), *blank][:3]
    home = f"{model.home} goes" if model.display.hotseat else "You go"
    starts = [_button("f3", f"{home} first"), [], _button("f4", f"{model.away} goes first")]
    return [*rows, [], *about, [], *starts]


def _button(key: str, meaning: str) -> Row:
    return [
        Span(f" {keys.label(key)} ", Hue.BLACK, Hue.YELLOW, bold=True, key=key),
        Span(f" or {keys.label(keys.ALTERNATIVES[key])}  ", Hue.DIM, key=key),
        Span(meaning, Hue.WHITE, bold=True, key=key),
    ]
