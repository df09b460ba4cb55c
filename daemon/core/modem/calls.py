"""The procedures that a user asks for: dialling, answering and raw commands.

Each gives the event that starts a call, or None once the modem is idle again.
"""

import re

from teled.daemon.core.modem.commands import hayes_commands
from teled.daemon.core.modem.dialogue import Dialogue, Procedure
from teled.daemon.core.modem.events import Connected, Failed, Replied
from teled.daemon.core.modem.replies import MAX_LINE_BYTES, Kind, ReplyLine
from teled.daemon.core.modem.setup import RESET_TIMEOUT_S, recover, resets, restore

DIALING_S = 15.0  # for the dial tone and the digits, which come before the modem starts on S7
PAUSE_S = 2.0  # a comma, at the usual S8
MAX_REPLY_LINES = 200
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
    # After a real dial, an OK is left over from an earlier command or says that dialling has begun.
    ok_is_final = raw and modem.settings.hayes and not _goes_off_hook(command)
    modem.say(command)
    started, until = modem.now, _carrier_deadline(modem, command)
    progress: dict[str, ReplyLine] = {}
    while reply := (yield until):
        if reply.kind is Kind.CONNECT:
            return connected(modem, [*progress.values(), reply])
        if reply.kind is Kind.PROGRESS and reply.text.startswith(("CARRIER", "RINGING")):
            progress[reply.text[: len("CARRIER")]] = reply
        if reply.final and (reply.kind is not Kind.OK or ok_is_final):
            break
    unanswered = "RINGING" in progress or modem.now - started >= modem.settings.dial_timeout
    modem.outputs.append(_failure(reply, command, answering=answering, unanswered=unanswered))
    if reply is None or reply.kind in (Kind.VOICE, Kind.FAX) or not modem.configured:
        yield from recover(modem, off_hook=True)
    return None


def connected(modem: Dialogue, replies: list[ReplyLine]) -> Connected:
    """Take the line's speed from a CONNECT, which is last, and from any CARRIER before it."""
    modem.sent_at = None
    speeds = [_speed(reply) for reply in replies]
    if modem.settings.follow_speed and (speed := speeds[-1] or SLOWEST_BAUD) in _PORT_SPEEDS:
        modem.set_baud(speed)
    return Connected(min([modem.baud, *filter(None, speeds)]))


def run_command(modem: Dialogue, command: str) -> Procedure[Connected | None]:
    """Send a user's command line, and restore the driver's settings before reporting its reply."""
    if early := (yield from modem.settle()):
        modem.outcome = Failed("modem_error", "the modem answered a call by itself")
        return connected(modem, [early])
    configured, modem.configured = modem.configured, False
    lines, result = yield from _collect(modem, command)
    silent = modem.settings.hayes and not lines and hayes_commands(command).get("Q", "0") == "0"
    modem.outcome = Replied(tuple(lines), result.text if result else "")
    if result is None and silent:
        modem.outcome = Failed("modem_error", f"the modem did not answer {command}")
    if result and result.kind is Kind.CONNECT:
        return connected(modem, [result])
    if _goes_off_hook(command) or not (yield from restore(modem, command, configured)):
        yield from recover(modem, off_hook=True)
    return None


def _collect(modem: Dialogue, command: str) -> Procedure[tuple[list[str], ReplyLine | None]]:
    modem.say(command)
    timeout = max(modem.settings.command_timeout, RESET_TIMEOUT_S if resets(command) else 0)
    timeout += modem.wire_time(MAX_LINE_BYTES // 3)  # a line of a listing such as AT&V's
    until = modem.after_sending(timeout)
    if _goes_off_hook(command):
        until = _carrier_deadline(modem, command)
    lines: list[str] = []
    while (reply := (yield until)) and not reply.final:
        if reply.text != command and reply.kind is not Kind.RING and len(lines) < MAX_REPLY_LINES:
            lines.append(reply.text)
            until = max(until, modem.now + timeout)
    return lines, reply


def _goes_off_hook(command: str) -> bool:
    return not hayes_commands(command).keys().isdisjoint({"A", "D"})


def _carrier_deadline(modem: Dialogue, command: str) -> float:
    dialing = DIALING_S + PAUSE_S * command.count(",") if modem.settings.hayes else 0
    return modem.after_sending(dialing + modem.settings.dial_timeout)


def _speed(reply: ReplyLine) -> int | None:
    number = re.search(r"(?<![\w.:])\d{3,6}(?![\d.:])", reply.text.removeprefix("CONNECT"))
    return int(number[0]) if number and int(number[0]) >= SLOWEST_BAUD else None


def _failure(reply: ReplyLine | None, command: str, *, answering: bool, unanswered: bool) -> Failed:
    if reply is None or reply.kind is Kind.NO_CARRIER:
        if answering:
            return _NO_CALLER
        # A modem cannot tell an unanswered call from a failed one, except that it takes all of S7.
        if unanswered or reply is None:
            return Failed(*_FAILURES[Kind.NO_ANSWER])
    name, message = _FAILURES[reply.kind]
    return Failed(name, message.format(text=reply.text, command=command))
