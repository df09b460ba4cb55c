"""What is shown instead of a board: the welcome, the choice of game, a modem's reply."""

from collections.abc import Sequence

from teled.daemon.screen import keys, views
from teled.daemon.screen.boxes import padded
from teled.daemon.screen.model import Model
from teled.daemon.screen.rows import centred, fit, shorten, wrap
from teled.games.view import HEIGHT, Hue, Row, Span

PAGE_WIDTH = 41  # columns
LISTED_GAMES = LISTED_SETTINGS = 4
ABOUT_ROWS = 5  # at least, so that the settings stay put while a variant is chosen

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


def lobby(model: Model, lit: bool) -> list[Row]:
    """The page while no game is on the board."""
    unicode = model.display.look.unicode
    logo: list[Row] = [
        [Span(line, Hue.CYAN, bold=not unicode)] for line in (_LOGO if unicode else _ASCII_LOGO)
    ]
    if model.can_start or model.connected:
        head, body = logo, _choice(model)
    elif model.on_network or model.display.solo:
        head, body = logo, _invitation(model)
    else:
        head, body = [*logo, [], _lamps(model, lit)], _welcome(model)
    rows = (*(centred(row, PAGE_WIDTH) for row in head), [], *body)
    return [fit(row, PAGE_WIDTH) for row in rows[-HEIGHT:]]


def modem_reply(lines: Sequence[str]) -> list[Row]:
    """The command and what the modem said: the end of it, if it is long."""
    command, *reply = lines
    rows = [row for line in reply for row in wrap(line, PAGE_WIDTH + 4, Hue.GREEN)]
    heading = fit([Span(command, Hue.WHITE, bold=True)], PAGE_WIDTH + 4)
    return [heading, *rows[3 - HEIGHT :], [], [Span("Any key puts this away.", Hue.DIM)]]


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


def _invitation(model: Model) -> list[Row]:
    """An indented paragraph is a command to type."""
    if model.status is None or model.display.solo:
        return []
    rows: list[Row] = []
    for text in model.display.invitation or (model.status.port,):
        if text.startswith(" "):
            rows += wrap(text, PAGE_WIDTH, Hue.YELLOW, bold=True)
        else:
            rows += wrap(text, PAGE_WIDTH) or [[]]
    return rows


def _choice(model: Model) -> list[Row]:
    new_game = model.new_game
    if not new_game.games:
        return wrap(f"You and {model.away} have no game in common, but can chat.", PAGE_WIDTH)
    against = new_game.against
    opponent = views.player(model.partner if against is None else against, "The other")
    task = "Choose a game" if against is None else f"Challenge {opponent}" if against else "Seek"
    rows = [_heading(task, "Up, Down")]
    first = max(0, new_game.games.index(new_game.game) + 1 - LISTED_GAMES)
    for name in new_game.games[first : first + LISTED_GAMES]:
        chosen = name == new_game.game
        text = f" {'►' if chosen else ' '} {views.title(name)}".ljust(PAGE_WIDTH)
        ink, paper = (Hue.BLACK, Hue.CYAN) if chosen else (Hue.TEXT, Hue.SCREEN)
        rows.append([Span(text, ink, paper, bold=chosen, key=f"choose {name}")])
    about = wrap(views.about(new_game.game, new_game.options), PAGE_WIDTH, Hue.DIM)
    teaches = views.lessons(new_game.game)
    home = f"{model.home} goes" if model.display.hotseat else "You go"
    return [
        *rows,
        *padded(about, max(ABOUT_ROWS, len(about))),
        _heading("Settings", "Tab, Left, Right"),
        *padded(_settings(model), LISTED_SETTINGS),
        [
            Span(
                "   Or type minutes+seconds, as in 7+3." * (new_game.at_clock and model.aiming),
                Hue.DIM,
            )
        ],
        _button("f3", f"{home} first"),
        _button("f4", f"{opponent} goes first"),
        [Span("New to it? ^G has a legend and lessons." if teaches else "", Hue.DIM, key="f10")],
    ]


def _heading(text: str, keys_to_use: str) -> Row:
    return [Span(text, Hue.CYAN, bold=True), Span(f"  {keys_to_use}", Hue.DIM)]


def _settings(model: Model) -> list[Row]:
    focus = model.new_game.focus
    rows: list[Row] = []
    for number, (option, at) in enumerate(model.new_game.settings()):
        key, value = f"setting {number}", option.values[at][1]
        label = Span(f"   {shorten(option.label, 17):18}", key=key)
        if number == focus:
            rows.append([label, Span(f"◄ {value:14} ►", Hue.BLACK, Hue.CYAN, bold=True, key=key)])
        else:
            rows.append([label, Span(f"  {value}", Hue.WHITE, bold=True, key=key)])
    return rows[max(0, focus + 1 - LISTED_SETTINGS) :]


def _button(key: str, meaning: str) -> Row:
    return [
        Span(f" {keys.label(key)} ", Hue.BLACK, Hue.YELLOW, bold=True, key=key),
        Span(f" or {keys.label(keys.ALTERNATIVES[key])}  ", Hue.DIM, key=key),
        Span(meaning, Hue.WHITE, bold=True, key=key),
    ]
