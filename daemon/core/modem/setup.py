"""Brings a modem from any state to on hook and set up."""

from math import ceil

from teled.daemon.core.io import SetDtr
from teled.daemon.core.modem.commands import hayes_commands
from teled.daemon.core.modem.dialogue import COMMAND_GAP_S, RESULT_BYTES, Dialogue, Procedure
from teled.daemon.core.modem.events import Unready, Warned
from teled.daemon.core.modem.replies import Kind

GUARD_MARGIN_S = 0.1  # added to the escape's guard time, for the modem's clock and USB's delay
ABORT_DEAF_S = 0.15  # a dial ignores input for its first 125 ms (V.250 5.6.1)
RESET_TIMEOUT_S = 5.0  # ATZ reboots some modems
FIRST_RETRY_S = 1.0
LAST_RETRY_S = 10.0
MAX_PROBES = 3

_VERBOSE = ("E0", "V1", "Q0")
_FLOW_CONTROL = {"none": "&K0", "rtscts": "&K3", "xonxoff": "&K4"}
_AT_COMMAND_STATE = (Kind.OK, Kind.ERROR)  # some Wi-Fi modems refuse ATH when there is no call

_SILENT = (
    "the modem does not answer: check that it is switched on and plugged into this port; "
    "use --direct for a cable with no modem, or modem.hayes = false for a modem without AT commands"
)
_ECHOES = (
    "AT commands come back with no result: use --direct at both ends of a cable with no modem, "
    "or check the modem's switch for result codes"
)
_GARBLED = (
    "the modem's answers make no sense at {baud} baud: check that --baud is a speed that it "
    "takes, or use --direct for a cable with no modem"
)


def recover(modem: Dialogue, *, off_hook: bool, dialing: bool = False) -> Procedure[None]:
    """Hang up and set up, again and again until the modem responds.

    `off_hook` matters only to a modem that is not Hayes compatible, which cannot be asked.
    """
    if dialing and modem.sent_at is not None:
        yield from modem.pause(modem.sent_at + ABORT_DEAF_S)
    if not modem.settings.hayes:
        yield from _recover_other(modem, off_hook)
        return
    delay = FIRST_RETRY_S
    while True:
        modem.bytes_heard, modem.echoed = 0, False
        yield from _pulse_dtr(modem)
        if (yield from _hang_up(modem)) and (yield from _configure(modem)):
            break
        modem.configured = False
        modem.set_baud(modem.home_baud)
        _report_problem(modem)
        yield from modem.result(modem.now + delay)
        delay = min(2 * delay, LAST_RETRY_S)
    modem.problem = None


def restore(modem: Dialogue, command: str, was_configured: bool) -> Procedure[bool]:
    """Undo whatever part of a user's command would stop the driver. Gives False on silence."""
    if modem.settings.hayes:
        if resets(command) or hayes_commands(command).get("+FCLASS", "?") not in ("?", "=?"):
            return (yield from _configure(modem))
        if not (yield from _apply(modem, _essentials(modem))):
            return False
    modem.configured = was_configured
    return True


def resets(command: str) -> bool:
    """Whether a command line loads a whole profile."""
    return not hayes_commands(command).keys().isdisjoint({"Z", "&F"})


def _report_problem(modem: Dialogue) -> None:
    if modem.echoed:
        problem = _ECHOES
    else:
        problem = _GARBLED.format(baud=modem.baud) if modem.bytes_heard else _SILENT
    if problem != modem.problem:
        modem.problem = problem
        modem.report(Unready(problem))


def _pulse_dtr(modem: Dialogue) -> Procedure[bool]:
    """Drop DTR for a moment. Gives True if the modem says that this ended a call."""
    ended = False
    for high, seconds in ((False, modem.settings.dtr_time), (True, COMMAND_GAP_S)):
        modem.outputs.append(SetDtr(high))
        until = modem.now + seconds
        while result := (yield from modem.result(until)):
            ended |= result.kind is Kind.NO_CARRIER
    return ended


def _escape(modem: Dialogue) -> Procedure[None]:
    """Send the escape. The line must have been silent for the guard time."""
    modem.write(modem.settings.escape.encode())
    wait = modem.settings.guard_time + GUARD_MARGIN_S + modem.wire_time(RESULT_BYTES)
    yield from modem.result(modem.after_sending(wait))


def _hang_up(modem: Dialogue) -> Procedure[bool]:
    """Bring the modem to command state and on hook, by the escape if DTR was not enough."""
    settings = modem.settings
    # If the modem is still in a call this goes out as data, and the wait for its result is the
    # silence that must come before the escape.
    guard = settings.guard_time + GUARD_MARGIN_S
    if not (yield from _probe(modem, guard)):
        yield from _escape(modem)
        # The escape may have got no OK: a modem in Q1 gives none, nor one without guard times.
        if not (yield from _probe(modem, settings.command_timeout)):
            return False
        if modem.configured and not (yield from modem.ask("AT")):
            return False
    modem.set_baud(modem.home_baud)
    return True


def _probe(modem: Dialogue, timeout: float) -> Procedure[bool]:
    command = modem.settings.hangup
    if not modem.configured:
        command = f"AT{''.join(_VERBOSE)}H"
    for _ in range(MAX_PROBES):
        yield from modem.settle()
        modem.say(command)
        until = modem.after_sending(timeout)
        while (reply := (yield until)) and not (reply.final and reply.kind is not Kind.CONNECT):
            modem.echoed |= reply.text == command
        if reply is None:
            return False
        if reply.kind in _AT_COMMAND_STATE:
            modem.sent_at = None
            return True
        # Any other result ended a call or a dial, which may have swallowed the command.
    return False


def _essentials(modem: Dialogue) -> list[str]:
    """The settings that the driver needs. S0 is 0 because the station answers calls itself."""
    settings = modem.settings
    escape, guard = ord(settings.escape[0]), int(settings.guard_time * 50)
    return [*_VERBOSE, "S0=0", f"S2={escape}", f"S12={guard}"]


def _configure(modem: Dialogue) -> Procedure[bool]:
    """Send the user's init commands, and then the usual settings that those did not make."""
    if modem.configured:
        return True
    settings = modem.settings
    yield from _send_init(modem)
    chosen = {name: value for line in settings.init for name, value in hayes_commands(line).items()}
    usual = {
        "X": "X4",
        "&C": "&C1",
        "&D": "&D2",
        "&K": _FLOW_CONTROL[modem.flow],
        "S7": f"S7={ceil(settings.dial_timeout)}",
    }
    wanted = [command for name, command in usual.items() if name not in chosen]
    if not (yield from _apply(modem, _essentials(modem) + wanted)):
        return False
    # Fax software may have left another class. Old modems know none of this, and need no warning.
    caller_id = settings.caller_id and chosen.keys().isdisjoint({"+VCID", "#CID"})
    result = yield from modem.ask("AT+FCLASS=0;+VCID=1" if caller_id else "AT+FCLASS=0")
    if caller_id and result and result.kind is Kind.ERROR:
        yield from modem.ask("AT#CID=1")
    modem.configured = chosen.get("&D") != "3"  # under &D3 every hang-up is a reset
    return True


def _send_init(modem: Dialogue) -> Procedure[None]:
    settings = modem.settings
    for line in settings.init:
        timeout = max(settings.command_timeout, RESET_TIMEOUT_S if resets(line) else 0)
        result = yield from modem.ask(line, timeout)
        if result and result.kind is not Kind.OK:
            _warn(modem, line, f"the modem answered {result.text} to {line} in modem.init")
        elif not result and (settings.hayes or settings.results.ok):
            _warn(modem, line, f"the modem did not answer {line} in modem.init")


def _apply(modem: Dialogue, commands: list[str]) -> Procedure[bool]:
    """Send commands as one line or, since an error ends a line (V.250 5.6), one by one."""
    commands = [command for command in commands if command not in modem.rejected]
    line = "AT" + "".join(commands)
    # A modem may still be deaf from a reset, and starting afresh would only reset it again.
    result = (yield from modem.ask(line)) or (yield from modem.ask(line))
    if result and result.kind is Kind.ERROR:
        for command in commands:
            result = yield from modem.ask(f"AT{command}")
            if result and result.kind is Kind.ERROR:
                _warn(modem, command, f"the modem rejects AT{command}; going on without it")
    return result is not None and result.kind in _AT_COMMAND_STATE


def _warn(modem: Dialogue, command: str, message: str) -> None:
    if command not in modem.rejected:
        modem.rejected.add(command)
        modem.outputs.append(Warned(message))


def _recover_other(modem: Dialogue, off_hook: bool) -> Procedure[None]:
    settings = modem.settings
    ended = yield from _pulse_dtr(modem)
    if off_hook and not ended:
        if settings.escape:
            yield from modem.pause(modem.after_sending(settings.guard_time + GUARD_MARGIN_S))
            yield from _escape(modem)
        if settings.hangup:
            yield from modem.ask(settings.hangup, settings.guard_time)
    modem.set_baud(modem.home_baud)
    if not modem.configured:
        yield from _send_init(modem)
        modem.configured = True
