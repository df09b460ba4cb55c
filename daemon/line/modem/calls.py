"""The procedures that a user asks for: dialling, answering and raw commands.

Each gives the event that starts a call, or None once the modem is idle again.
"""

import re

from teled.daemon.line.modem.commands import hayes_commands
from teled.daemon.line.modem.dialogue import Dialogue, Procedure
from teled.daemon.line.modem.events import Connected, Failed, Replied
from teled.daemon.line.modem.recovery import Hook, recover
from teled.daemon.line.modem.replies import Kind, ReplyLine
from teled.daemon.line.modem.setup import RESET_TIMEOUT_S, resets, restore

DIALING_S = 15.0  # for the dial tone and the digits, which come before the modem starts on S7
PAUSE_S = 2.0  # a comma, at the usual S8
SLOWEST_BAUD = 300  # also what a bare CONNECT means
_PORT_SPEEDS = (300, 600, 1200, 2400, 4800, 9600, 19200, 38400, 57600, 115200)

_CHECK_FAR_END = "check the number, and that the other end answers or has --auto-answer"
_FAILURES = {
    Kind.BUSY: ("busy", "the line is busy: check the number, or try again later"),
    Kind.NO_DIALTONE: (
        "no_dialtone",
        "no dial tone: check that the phone cord is in the modem's LINE socket; "
        'for an unusual tone, set modem.init = ["ATX3"]',
    ),
    Kind.LINE_IN_USE: ("no_dialtone", "the phone line is in use: check for a handset off its hook"),
    Kind.NO_LINE: (
        "no_dialtone",
        "the modem finds no analogue phone line ({text}): check the cord and the wall socket",
    ),
    Kind.NO_ANSWER: ("no_answer", f"nobody answered: {_CHECK_FAR_END}"),
    Kind.NO_CARRIER: (
        "no_carrier",
        f"no carrier: there was no answer, or not from a modem; {_CHECK_FAR_END}",
    ),
    Kind.VOICE: ("no_carrier", "a person answered, not a modem ({text}): check the number"),
    Kind.FAX: ("no_carrier", "the other end is a fax machine ({text}): check the number"),
    Kind.BARRED: (
        "modem_error",
        "the modem will not dial a number that has failed so often ({text}): "
        "wait, or switch it off and on",
    ),
    Kind.ERROR: ("modem_error", "the modem answered {text} to {command}: check its manual"),
    Kind.OK: ("modem_error", "the modem answered {text} to {command}, which makes no call"),
}
_UNREACHABLE = (
    "the modem could not connect: check the address and the port, that the other end is "
    "listening, and that the modem has joined its network"
)
_NETWORK_FAILURES = {
    **_FAILURES,
    Kind.BUSY: ("busy", "the other end is busy: try again later"),
    Kind.NO_ANSWER: ("no_answer", _UNREACHABLE),
    Kind.NO_CARRIER: ("no_carrier", _UNREACHABLE),
    Kind.ERROR: (
        "modem_error",
        "the modem answered {text} to {command}: it dials HOST:PORT, or a number in its phone book",
    ),
}
_NO_CALLER = Failed(
    "no_carrier", "no carrier after picking up: the caller has gone, or is not a modem"
)


def connect(
    modem: Dialogue, command: str, *, answering: bool, raw: bool
) -> Procedure[Connected | None]:
    """Send a dial or answer command, and wait for a carrier."""
    if early := (yield from modem.settle()):
        return connected(modem, [early])
    if raw and not hayes_commands(command).keys() <= {"A", "D"}:
        modem.configured = False
    modem.say(command)
    started, until = modem.now, modem.after_sending(_carrier_timeout(modem, command))
    progress: dict[str, ReplyLine] = {}
    while reply := (yield until):
        if reply.kind is Kind.CONNECT:
            return connected(modem, [*progress.values(), reply])
        if reply.kind is Kind.PROGRESS and reply.text.startswith(("CARRIER", "+MRR", "RINGING")):
            progress[re.split("[ :]", reply.text)[0]] = reply
        # From a modem that is not Hayes compatible, OK may only say that dialling has begun.
        if reply.final and (reply.kind is not Kind.OK or modem.settings.hayes):
            break
    unanswered = "RINGING" in progress or modem.now - started >= modem.settings.dial_timeout
    modem.outputs.append(_failure(modem, reply, command, answering, unanswered))
    # tcpser can stay off hook after NO CARRIER.
    on_hook = reply and reply.kind not in (Kind.OK, Kind.VOICE, Kind.FAX)
    if not on_hook or _over_network(modem, command) or not modem.configured:
        yield from recover(modem, Hook.MAYBE_OFF)
    return None


def connected(modem: Dialogue, replies: list[ReplyLine]) -> Connected:
    """Take the line's speed from a CONNECT, which is last, and from any CARRIER before it."""
    modem.sent_at = None
    speeds = [_speed(reply) for reply in replies]
    follow = modem.settings.follow_speed
    if follow is None:
        # Under X0, which is how the oldest modems start, a bare CONNECT stands for any speed.
        speed_given = modem.settings.chosen.get("X") != "0" and "X4" not in modem.rejected
        follow = modem.family.port_follows_line and speed_given
    if follow and (speed := speeds[-1] or SLOWEST_BAUD) in _PORT_SPEEDS:
        modem.set_baud(speed)
    if modem.family.network:  # the number may be the connection's, and is never a line's speed
        return Connected(modem.baud)
    return Connected(min([modem.baud, *filter(None, speeds)]))


def run_command(modem: Dialogue, command: str) -> Procedure[Connected | None]:
    """Send a user's command line, and restore the driver's settings before reporting its reply."""
    if early := (yield from modem.settle()):
        modem.outcome = Failed("modem_error", "the modem answered a call by itself")
        return connected(modem, [early])
    configured, modem.configured = modem.configured, False
    timeout = max(modem.settings.command_timeout, RESET_TIMEOUT_S if resets(command) else 0)
    if _goes_off_hook(command):
        timeout = _carrier_timeout(modem, command)
    modem.say(command)
    lines, result = yield from modem.collect(command, timeout)
    silent = modem.settings.hayes and not lines and hayes_commands(command).get("Q", "0") == "0"
    modem.outcome = Replied(tuple(lines), result.text if result else "")
    if result is None and silent:
        modem.outcome = Failed("modem_error", f"the modem did not answer {command}")
    if result and result.kind is Kind.CONNECT:
        return connected(modem, [result])
    if _goes_off_hook(command) or not (yield from restore(modem, command, configured)):
        yield from recover(modem, Hook.MAYBE_OFF)
    return None


def _over_network(modem: Dialogue, command: str) -> bool:
    dials_address = modem.family.address is not None and not {".", ":"}.isdisjoint(command)
    return modem.family.network or dials_address


def _goes_off_hook(command: str) -> bool:
    return not hayes_commands(command).keys().isdisjoint({"A", "D"})


def _carrier_timeout(modem: Dialogue, command: str) -> float:
    dialing = DIALING_S + PAUSE_S * command.count(",") if modem.settings.hayes else 0
    return dialing + modem.settings.dial_timeout


def _speed(reply: ReplyLine) -> int | None:
    number = re.search(r"(?<![\w.:])\d{3,6}(?![\d.:])", reply.text.removeprefix("CONNECT"))
    return int(number[0]) if number and int(number[0]) >= SLOWEST_BAUD else None


def _failure(
    modem: Dialogue, reply: ReplyLine | None, command: str, answering: bool, unanswered: bool
) -> Failed:
    kind = reply.kind if reply else Kind.NO_ANSWER
    network = _over_network(modem, command)
    if answering and command == modem.settings.answer and network:
        return _NO_CALLER  # each firmware has its own result for this
    if answering and kind in (Kind.NO_ANSWER, Kind.NO_CARRIER):
        return _NO_CALLER
    if answering and kind is not Kind.LINE_IN_USE and reply:
        name = _FAILURES[kind][0]
        return Failed(name, f"the modem answered {reply.text} to {command}, and took no call")
    # A modem cannot tell an unanswered call from a failed one, except that it takes all of S7.
    if kind is Kind.NO_CARRIER and unanswered:
        kind = Kind.NO_ANSWER
    name, message = (_NETWORK_FAILURES if network else _FAILURES)[kind]
    return Failed(name, message.format(text=reply.text if reply else "", command=command))
