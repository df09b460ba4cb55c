"""The ways in which real modems depart from the plain one."""

from dataclasses import dataclass, fields, replace
from typing import Literal


@dataclass(frozen=True)
class Personality:
    """A modem's quirks. `{baud}` in a text stands for the line's speed."""

    left_with: str = ""  # commands in force when it is first met, such as "V0"
    rejects: tuple[str, ...] = ()  # commands that give ERROR, such as "&K"
    ok_twice: bool = False  # after Z
    reply_baud: int | None = None  # replies trickle out at this speed, a byte a read
    connect: str = "CONNECT {baud}"
    before_connect: tuple[str, ...] = ()
    ringback: str | None = None  # said each time the far end rings
    no_dialtone: str = "NO DIALTONE"
    dial_result: str | None = None  # every dial ends in this
    aborted: str = "OK"  # the result of an aborted D or A (V.250 6.3.1)
    caller_id: tuple[str, ...] = (
        "DATE = {date}",
        "TIME = {time}",
        "NMBR = {number}",
        "NAME = {name}",
    )
    caller_id_first: bool = False  # before the first RING, not after it
    junk: int = 0  # bytes, in the same read as CONNECT and as NO CARRIER
    dcd: Literal["works", "low", "high"] = "works"
    ignores_dtr: bool = False
    escapes_unguarded: bool = False  # obeys +++AT in the midst of data


PLAIN = Personality()

PERSONALITIES = {
    "plain": PLAIN,
    "numeric": Personality(left_with="V0"),
    "quiet": Personality(left_with="Q1"),
    "no-echo": Personality(left_with="E0"),
    "double-ok": Personality(ok_twice=True),
    "trickle": Personality(reply_baud=1200),
    "picky": Personality(rejects=("&K", "&Q", "W", "+FCLASS", "+VCID", "#CID")),
    "bare-connect": Personality(connect="CONNECT"),
    "reliable": Personality(connect="CONNECT {baud}/REL"),
    "v34": Personality(connect="CONNECT 31200/ARQ/V34/LAPM/V42BIS"),
    "chatty": Personality(
        ringback="RINGING",
        before_connect=("CARRIER {baud}", "PROTOCOL: LAP-M", "COMPRESSION: V.42BIS"),
    ),
    "spaced-dial-tone": Personality(no_dialtone="NO DIAL TONE"),
    "voice": Personality(dial_result="VOICE"),
    "delayed": Personality(dial_result="DELAYED"),
    "blacklisted": Personality(dial_result="BLACKLISTED"),
    "abort-no-carrier": Personality(aborted="NO CARRIER"),
    "terse-caller-id": Personality(caller_id=("DATE={date}", "TIME={time}", "NMBR={number}")),
    "early-caller-id": Personality(caller_id_first=True),
    "junk": Personality(junk=12),
    "dcd-low": Personality(dcd="low"),
    "dcd-high": Personality(dcd="high"),
    "no-dtr": Personality(ignores_dtr=True),
    "no-guard": Personality(escapes_unguarded=True),
}


def personality_named(names: str) -> Personality:
    """One of PERSONALITIES, or several joined by commas."""
    result = PLAIN
    for name in names.lower().replace(",", " ").split():
        if name not in PERSONALITIES:
            raise ValueError(
                f"there is no personality {name!r}: choose from {', '.join(PERSONALITIES)}"
            )
        one = PERSONALITIES[name]
        quirks = {
            quirk.name: getattr(one, quirk.name)
            for quirk in fields(one)
            if getattr(one, quirk.name) != quirk.default
        }
        quirks["left_with"] = result.left_with + one.left_with
        result = replace(result, **quirks)
    return result
