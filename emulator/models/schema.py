"""What a model file holds. docs/emulated-modems.md explains each key."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from teled.emulator.models.conditions import Condition, Values

VERSION = 1
TEXT_BYTES = 4096

Ascii = Annotated[str, Meta(max_length=TEXT_BYTES, pattern=r"\A[\x00-\x7f]*\Z")]
Latin1 = Annotated[str, Meta(max_length=TEXT_BYTES, pattern=r"\A[\x00-\xff]*\Z")]
Name = Annotated[str, Meta(pattern=r"\A[!-~]{1,32}\Z")]
Seconds = Annotated[float, Meta(ge=0, le=3600)]
Baud = Annotated[int, Meta(ge=0, le=4_000_000)]
Edges = tuple[Ascii, Ascii]  # what comes before a text, and after it

Action = Literal[
    "answer",
    "listen",
    "dial",
    "dial_stored",
    "hook",
    "end_call",
    "online",
    "pulse",
    "tone",
    "register",
    "reset",
    "factory",
    "store_profile",
    "store_number",
    "view",
    "modulation",
    "repeat_caller_id",
    "nothing",
]

# Something that a modem does while a condition holds.
Feature = Literal[
    "echo",
    "quiet",
    "numeric",
    "dcd_always_on",
    "dtr_escapes",
    "dtr_hangs_up",
    "dtr_resets",
    "detects_dial_tone",
    "detects_busy",
    "caller_id",
    "raw_caller_id",
    "obeys_rts",
    "lowers_cts",
    "obeys_xoff",
    "passes_xoff_on",
    "sends_xoff",
    "corrects_errors",
    "needs_correction",
    "compresses",
    "s38_limits_hang_up",
    "h_discards_data",
    "port_follows_line",
    "telnet",
    "telnet_pads_cr",
    "escapes_after_data",
    "answer_resumes_call",
    "auto_answers_offline",
    "failed_dial_stays_off_hook",
]

# Something that a modem reports.
Event = Literal[
    "ok",
    "error",
    "ring",
    "answering",
    "dialing",
    "ringback",
    "before_connect",
    "connect",
    "resumed",
    "no_dialtone",
    "busy",
    "unreachable",
    "unknown_number",
    "no_quiet_answer",
    "aborted",
    "nothing_to_answer",
    "carrier_lost",
    "on_hook",
    "hung_up",
    "dtr_hung_up",
    "data_lost",
]

# What a condition may ask about a call. `dial:T` holds if the dial had the modifier T, and
# `listen:F` is the value that the setting F had when the modem was told to listen.
CALL_FACTS = (
    *("baud", "port_baud", "off_hook", "in_call", "incoming", "auto_answer"),
    *("corrected", "compressed"),
)


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Setting(_Table, frozen=True):
    factory: Annotated[int, Meta(ge=0)]
    values: Values


class Register(_Table, frozen=True):
    factory: Annotated[int, Meta(ge=0, le=255)] | None = None  # None: as if it were unlisted
    values: Values = field(default_factory=lambda: Values("0-255"))  # none: commands refuse it


class Command(_Table, frozen=True):
    does: Action
    values: Values = field(default_factory=Values)  # the numbers that may follow its name


class Piece(_Table, frozen=True):
    say: Ascii
    when: Condition = field(default_factory=Condition)


class Syntax(_Table, frozen=True):
    style: Literal["v250", "vendor", "any-character", "letters", "words", "one-word"] = "v250"
    at: Literal["v250", "in-line", "starts-line"] = "v250"
    ignores_unknown: bool = False
    last_on_line: tuple[Name, ...] = ()
    clear_errors: tuple[Name, ...] = ()
    other_registers: Values = field(default_factory=Values)
    dial_modifiers: Ascii = ""


class Framing(_Table, frozen=True):
    result: Edges = ("\r\n", "\r\n")
    numeric_result: Edges = ("", "\r")
    information: Edges = ("\r\n", "\r\n")
    numeric_information: Edges = ("", "\r\n")
    echoed_line_end: Ascii | None = None  # None: the character itself
    after_line: Ascii = ""
    register_digits: Annotated[int, Meta(ge=1, le=3)] = 3


class Network(_Table, frozen=True):
    dial_s: Seconds = 0.0
    answer_s: Seconds = 0.0
    ring_period_s: Annotated[float, Meta(ge=0.1, le=60)] = 6.0
    rings_for_s: Seconds = 60.0
    guard_s: Seconds | None = None  # None: S12 gives it


class Model(_Table, frozen=True):
    name: Annotated[str, Meta(max_length=200)]
    profiles: Annotated[int, Meta(ge=1, le=10)] = 1
    numbers: Annotated[int, Meta(ge=0, le=100)] = 0
    buffer_bytes: Annotated[int, Meta(ge=0, le=4096)] = 0
    top_baud: Baud = 0  # 0: no limit
    power_on_setting: Name | None = None  # its value picks the profile for power-on
    network: Network | None = None  # None: it is on a telephone line
    syntax: Syntax = field(default_factory=Syntax)
    framing: Framing = Framing()
    commands: dict[Name, Command] = {}
    settings: dict[Name, Annotated[tuple[Setting, ...], Meta(min_length=1, max_length=16)]] = {}
    texts: dict[Name, Ascii] = {}
    registers: dict[Annotated[str, Meta(pattern=r"\AS(0|[1-9][0-9]{0,2})\Z")], Register] = {}
    aliases: dict[Name, Name] = {}
    implies: dict[Name, Ascii] = {}
    information: dict[Name, Ascii] = {}
    replies: dict[Ascii, Latin1] = {}
    when: dict[Feature, Condition] = {}
    results: dict[Event, Annotated[tuple[Piece, ...], Meta(max_length=32)]] = {}
    codes: dict[Ascii, Annotated[int, Meta(ge=0, le=999)]] = {}
    carriers: dict[Name, Baud] = {}
    speed_limits: dict[Name, Annotated[tuple[Baud, ...], Meta(max_length=256)]] = {}


def slot_name(setting: str, place: int) -> str:
    """The name of one of a setting's values: +IFC for the first, +IFC.2 for the second."""
    return f"{setting}.{place + 1}" if place else setting


def reply_key(line: str) -> str:
    """What `replies` lists a command line under. `line` is without its AT."""
    return line.replace(" ", "").upper()
