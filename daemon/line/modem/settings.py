"""The [modem] table of the configuration."""

from msgspec import Struct, structs

from teled.daemon.line.modem.commands import command_fault, hayes_commands
from teled.daemon.line.modem.families import FAMILIES

MAX_INIT_COMMANDS = 16
MAX_WORD_CHARS = 80

_RANGES_S = {
    "dial_timeout": (1, 255),  # what S7 holds
    "command_timeout": (0.1, 60),
    "guard_time": (0.1, 5),  # S12 holds at most 255 fiftieths
    "dtr_time": (0.05, 5),
}


class ResultWords(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How a modem's lines begin, where they differ from Hayes's."""

    ok: tuple[str, ...] = ()
    error: tuple[str, ...] = ()
    ring: tuple[str, ...] = ()
    connect: tuple[str, ...] = ()
    no_carrier: tuple[str, ...] = ()
    no_dialtone: tuple[str, ...] = ()
    no_answer: tuple[str, ...] = ()
    busy: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for key, words in structs.asdict(self).items():
            for word in words:
                printable = word.isascii() and word.isprintable()
                if not (printable and 0 < len(word.strip()) <= MAX_WORD_CHARS):
                    raise ValueError(
                        f"modem.results.{key} must hold words of 1 to {MAX_WORD_CHARS} "
                        "printable ASCII characters"
                    )


class ModemSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How to talk to a modem. Times are in seconds, and None leaves a choice to the family."""

    hayes: bool = True  # false: send nothing but the commands below
    family: str = "auto"  # or a key of FAMILIES
    init: tuple[str, ...] = ()
    dial_prefix: str = "ATDT"
    dial_suffix: str = ""
    answer: str = "ATA"
    hangup: str = "ATH"
    escape: str = "+++"
    results: ResultWords = ResultWords()
    caller_id: bool = True
    follow_speed: bool | None = None  # the modem switches its serial side to the line's speed
    dial_timeout: float = 50
    command_timeout: float = 2
    guard_time: float = 1
    dtr_time: float | None = None

    @property
    def chosen(self) -> dict[str, str]:
        """The value of each command in `init`, which the set-up leaves as it is."""
        return {name: value for line in self.init for name, value in hayes_commands(line).items()}

    def __post_init__(self) -> None:
        if self.family.lower() not in ("auto", *FAMILIES):
            raise ValueError(f"modem.family must be one of auto, {', '.join(FAMILIES)}")
        if len(self.init) > MAX_INIT_COMMANDS:
            raise ValueError(f"modem.init must hold at most {MAX_INIT_COMMANDS} commands")
        optional = ["dial_suffix"]
        if not self.hayes:
            optional += ["dial_prefix", "hangup", "escape"]
        keys = ("dial_prefix", "dial_suffix", "answer", "hangup", "escape")
        commands = [(key, getattr(self, key)) for key in keys]
        for key, command in commands + [("init", line) for line in self.init]:
            if (command or key not in optional) and (fault := command_fault(command)):
                raise ValueError(f"modem.{key} {fault}")
        if self.hayes and self.escape != self.escape[0] * 3:
            raise ValueError("modem.escape must be one character three times on a Hayes modem")
        for key, (least, most) in _RANGES_S.items():
            if (seconds := getattr(self, key)) is not None and not least <= seconds <= most:
                raise ValueError(f"modem.{key} must be from {least} to {most} seconds")
