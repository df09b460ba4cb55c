"""Brings a modem from any state to on hook and set up, and says why if it cannot."""

from enum import Enum, auto
from itertools import count

from teled.daemon.line.io import SetDtr
from teled.daemon.line.modem import setup
from teled.daemon.line.modem.dialogue import COMMAND_GAP_S, RESULT_BYTES, Dialogue, Procedure
from teled.daemon.line.modem.events import Unready
from teled.daemon.line.modem.replies import Kind

GUARD_MARGIN_S = 0.1  # added to the escape's guard time, for the modem's clock and USB's delay
FIXED_GUARD_S = 1.0  # of a modem that has no S12
ABORT_DEAF_S = 0.15  # a dial ignores input for its first 125 ms (V.250 5.6.1)
FIRST_RETRY_S = 1.0
LAST_RETRY_S = 10.0
MAX_PROBES = 4
LATE_RESULT_S = 0.5  # how long to wait for a result that may never come

# These make a modem in any state give results, and hang it up. Some modems obey only the first
# command of a line, so each try begins with a different one.
_WAKE, _WAKE_AGAIN = "ATV1E0Q0H", "ATQ0V1E0H"
_OK = b"OK\r\n"
_TELED_HELLO = b"~\xc0\x00tl"  # how a hello begins in every version: flag, header and magic

_SILENT = (
    "the modem does not answer: check that it is switched on and plugged into this port; "
    "use --direct for a cable with no modem, or modem.hayes = false for a modem without AT commands"
)
_STOPPED = "the modem has stopped answering: check its power and its cable, or switch it off and on"
_ECHOES = (
    "AT commands come back with no result: use --direct at both ends of a cable with no modem, "
    "or check the modem's switch for result codes"
)
ANOTHER_TELED = "another teled is on this port, with no modem between: add --direct"
WRONG_FLOW = "the modem cannot use this flow control"
_NOT_A_MODEM = (
    "this port answers with text, but not as a modem does: check that it is the modem's port; "
    "use --direct for a cable with no modem, or modem.hayes = false for a modem without AT commands"
)
_GARBLED = (
    "the modem's answers make no sense at {baud} baud: check that --baud is a speed that it "
    "takes, or use --direct for a cable with no modem"
)


class Hook(Enum):
    """What the driver knows of the modem when a recovery begins."""

    UNKNOWN = auto()  # the port has just opened
    MAYBE_OFF = auto()  # a dial or a raw command has ended
    DIALING = auto()
    IN_CALL = auto()
    CARRIER_LOST = auto()


def recover(modem: Dialogue, hook: Hook, *, distrust: bool = False) -> Procedure[None]:
    """Hang up and set up, again and again until the modem responds.

    With `distrust` a person may still be on the line, and can answer ATH with a typed OK. So the
    escape is sent whatever is heard.
    """
    if hook is Hook.DIALING and modem.sent_at is not None:
        yield from modem.pause(modem.sent_at + ABORT_DEAF_S)
    if not modem.settings.hayes:
        yield from _recover_other(modem, hook)
        return
    after_call = hook in (Hook.IN_CALL, Hook.CARRIER_LOST)
    patient_until = modem.now + (modem.family.hangup_time if after_call else 0)
    escape_first = distrust or (hook is Hook.IN_CALL and modem.dtr_time is None)
    delay = FIRST_RETRY_S
    for attempt in count():
        modem.heard, modem.echoed = b"", False
        if attempt == 0 or modem.problem:  # another drop could start a slow hang-up's wait afresh
            yield from _pulse_dtr(modem)
        if (yield from _hang_up(modem, escape_first)) and (yield from setup.configure(modem)):
            break
        escape_first = modem.configured = False
        modem.set_baud(modem.home_baud)
        if modem.now >= patient_until:
            _report_problem(modem, worked_before=hook is not Hook.UNKNOWN)
            modem.forget_family()
        yield from modem.result(modem.now + delay)
        if modem.problem:
            delay = min(2 * delay, LAST_RETRY_S)
    modem.problem = None


def check_call(modem: Dialogue) -> Procedure[bytes | None]:
    """Find out whether a NO CARRIER was the far end's own text. If so, give all that it sent.

    Only a modem in a call answers the escape with OK, and ATO with CONNECT. Otherwise this gives
    None, and the escape has been sent.
    """
    yield from modem.pause(modem.after_sending(_guard_time(modem)))
    modem.write(modem.settings.escape.encode())
    yield from modem.pause(modem.after_sending(_guard_time(modem) + modem.wire_time(RESULT_BYTES)))
    if not modem.heard.endswith(_OK):
        yield from modem.pause(modem.now + LATE_RESULT_S)
    if not modem.heard.endswith(_OK):
        return None
    theirs, modem.heard = modem.heard.removesuffix(_OK), b""
    if not modem.family.bare_results:
        theirs = theirs.removesuffix(b"\r\n")
    if modem.family.resumes_silently:
        modem.say("ATO")
        yield from modem.pause(modem.after_sending(LATE_RESULT_S))
        return None if b"NO CARRIER" in modem.heard else theirs + modem.heard
    result = yield from modem.ask("ATO")
    return theirs if result and result.kind is Kind.CONNECT else None


def _report_problem(modem: Dialogue, *, worked_before: bool) -> None:
    text = all(byte in b"\r\n\t\x1b" or 0x20 <= byte < 0x7F for byte in modem.heard)
    if modem.flow not in modem.family.flow:
        flows = " or ".join(modem.family.flow)
        problem = f"{WRONG_FLOW}: with {modem.family.description}, --flow is {flows}"
    elif worked_before:
        problem = _STOPPED
    elif _TELED_HELLO in modem.heard or (modem.problem == ANOTHER_TELED and not modem.echoed):
        problem = ANOTHER_TELED  # it greets ever less often, so a silent try changes nothing
    elif modem.echoed:
        problem = _ECHOES
    elif modem.heard:
        problem = _NOT_A_MODEM if text else _GARBLED.format(baud=modem.baud)
    else:
        problem = _SILENT
    if problem != modem.problem:
        modem.problem = problem
        modem.report(Unready(problem))


def _pulse_dtr(modem: Dialogue) -> Procedure[bool]:
    """Drop DTR for a moment. Gives True if the modem says that this ended a call."""
    if modem.dtr_time is None:
        return False
    ended = False
    for high, seconds in ((False, modem.dtr_time), (True, COMMAND_GAP_S)):
        modem.outputs.append(SetDtr(high))
        until = modem.now + seconds
        while result := (yield from modem.result(until)):
            ended |= result.kind is Kind.NO_CARRIER
    return ended


def _guard_time(modem: Dialogue) -> float:
    fixed = not any(command.startswith("S12") for command in modem.family.essential)
    return max(modem.settings.guard_time, FIXED_GUARD_S if fixed else 0) + GUARD_MARGIN_S


def _escape(modem: Dialogue) -> Procedure[None]:
    """Send the escape. The line must have been silent for the guard time."""
    modem.write(modem.settings.escape.encode())
    wait = _guard_time(modem) + modem.wire_time(RESULT_BYTES)
    yield from modem.result(modem.after_sending(wait))


def _hang_up(modem: Dialogue, escape_first: bool) -> Procedure[bool]:
    """Bring the modem to command state and on hook, by the escape if DTR was not enough."""
    settings = modem.settings
    first, second = (settings.hangup,) * 2 if modem.configured else (_WAKE, _WAKE_AGAIN)
    if escape_first:
        yield from modem.pause(modem.after_sending(_guard_time(modem)))
        modem.write(settings.escape.encode())
        yield from modem.pause(modem.after_sending(_guard_time(modem)))
    # If the modem is still in a call the probe goes out as data, and the wait for its result is
    # the silence that must come before the escape.
    if not (yield from _probe(modem, first, _guard_time(modem))):
        yield from _escape(modem)
        # The escape may have got no OK: a modem in Q1 gives none, nor one without guard times.
        if not (yield from _probe(modem, second, settings.command_timeout)):
            return False
        if modem.configured and not (yield from modem.ask("AT")):
            return False
    modem.set_baud(modem.home_baud)
    return True


def _probe(modem: Dialogue, command: str, timeout: float) -> Procedure[bool]:
    """Send a command that hangs up. Gives True once the modem has surely obeyed it.

    Wi-Fi modems answer ATH with ERROR or NO CARRIER when there is no call. But an ERROR can also
    come from data left in the modem's command line, and NO CARRIER from a call that swallowed the
    command. So any result but OK counts only when it comes twice in a row.
    """
    previous = None
    for _ in range(MAX_PROBES):
        yield from modem.settle()
        modem.say(command)
        until = modem.after_sending(timeout + modem.wire_time(RESULT_BYTES))
        while (reply := (yield until)) and not (reply.final and reply.kind is not Kind.CONNECT):
            modem.echoed |= reply.text == command
        if reply is None:
            return False
        if reply.kind in (Kind.OK, previous):
            modem.sent_at = None
            return True
        previous = reply.kind
    return False


def _recover_other(modem: Dialogue, hook: Hook) -> Procedure[None]:
    """Hang up a modem that is not Hayes compatible, and so cannot be asked about its state."""
    settings = modem.settings
    ended = yield from _pulse_dtr(modem)
    if hook not in (Hook.UNKNOWN, Hook.CARRIER_LOST) and not ended:
        if settings.escape:
            yield from modem.pause(modem.after_sending(_guard_time(modem)))
            yield from _escape(modem)
        if settings.hangup:
            yield from modem.ask(settings.hangup, settings.guard_time)
    modem.set_baud(modem.home_baud)
    if not modem.configured:
        yield from setup.send_init(modem)
        modem.configured = True
