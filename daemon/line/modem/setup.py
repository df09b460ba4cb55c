"""Finds out which family a modem is, and gives it that family's settings."""

import re
from math import ceil

from teled.daemon.line.modem.commands import hayes_commands
from teled.daemon.line.modem.dialogue import Dialogue, Procedure
from teled.daemon.line.modem.events import Warned
from teled.daemon.line.modem.families import FAMILIES, GENERIC, SIGNS, Family
from teled.daemon.line.modem.replies import Kind
from teled.daemon.line.modem.settings import ModemSettings

RESET_TIMEOUT_S = 5.0  # ATZ reboots some modems
MAX_LINE_CHARS = 40  # after the AT; every modem takes this many (V.250 5.2.1)

_AUTO_ANSWER_OFF, _ASK_AUTO_ANSWER = "S0=0", "S0?"


def recognise(answers: dict[str, list[str] | None]) -> Family | str:
    """Give the family that these answers show, or else the next question to ask.

    An answer is its lines, or None if it did not end in OK.
    """
    for question, pattern, name in SIGNS:
        if question not in answers:
            return question
        lines = answers[question]
        if lines is not None and re.search(pattern, "\n".join(lines), re.M):
            return FAMILIES[name]
    return GENERIC


def settings_for(family: Family, settings: ModemSettings, flow: str) -> list[str]:
    """Give the commands of the set-up, less data mode and caller ID, which may be rejected."""
    wanted = [*family.usual, *family.flow[flow]]
    if not settings.follow_speed:
        wanted += family.fixed_port
    wanted = [command for command in _fill_in(wanted, settings) if not _chosen(command, settings)]
    return _fill_in(list(family.essential), settings) + wanted


def caller_id_commands(family: Family, settings: ModemSettings) -> tuple[str, ...]:
    """Give the commands to try for caller ID."""
    chosen = any(_chosen(command, settings) for command in family.caller_id)
    return family.caller_id if settings.caller_id and not chosen else ()


def resets(command: str) -> bool:
    """Whether a command line loads a whole profile."""
    return not hayes_commands(command).keys().isdisjoint({"Z", "&F"})


def configure(modem: Dialogue) -> Procedure[bool]:
    """Send the user's init commands, then the family's settings.

    Gives False on silence, or if the modem cannot have the port's flow control.
    """
    if modem.configured:
        return True
    if not modem.identified and not (yield from _identify(modem)):
        return False
    family, settings = modem.family, modem.settings
    if modem.flow not in family.flow:
        return False
    if family.one_command_a_line:  # so it did not obey the H at the end of the first line
        yield from modem.ask(settings.hangup)
    yield from send_init(modem)
    if not (yield from _apply(modem, settings_for(family, settings, modem.flow))):
        return False
    yield from _set_data_mode_and_caller_id(modem)
    modem.configured = settings.chosen.get("&D") != "3"  # under &D3 every hang-up is a reset
    return True


def restore(modem: Dialogue, command: str, was_configured: bool) -> Procedure[bool]:
    """Undo whatever part of a user's command would stop the driver. Gives False on silence."""
    if modem.settings.hayes:
        if resets(command) or hayes_commands(command).get("+FCLASS", "?") not in ("?", "=?"):
            return (yield from configure(modem))
        if not (yield from _apply(modem, _fill_in(list(modem.family.essential), modem.settings))):
            return False
    modem.configured = was_configured
    return True


def send_init(modem: Dialogue) -> Procedure[None]:
    """Send the user's init commands."""
    settings = modem.settings
    for line in _init_lines(modem):
        timeout = max(settings.command_timeout, RESET_TIMEOUT_S if resets(line) else 0)
        result = yield from modem.ask(line, timeout)
        if result and result.kind is not Kind.OK:
            _warn(modem, line, f"the modem answered {result.text} to {line} in modem.init")
        elif not result and (settings.hayes or settings.results.ok):
            _warn(modem, line, f"the modem did not answer {line} in modem.init")


def _init_lines(modem: Dialogue) -> list[str]:
    """Before a listener is made, close any old one and set the flow control that it will keep."""
    family, lines = modem.family, list(modem.settings.init)
    for place, line in enumerate(lines):
        if family.listen_command and re.fullmatch(family.listen_command, line):
            flow = [
                one for one in family.flow.get(modem.flow, ()) if not _chosen(one, modem.settings)
            ]
            return [*lines[:place], *(f"AT{one}" for one in ("N0", *flow)), *lines[place:]]
    return lines


def _identify(modem: Dialogue) -> Procedure[bool]:
    answers: dict[str, list[str] | None] = {}
    while isinstance(found := recognise(answers), str):
        lines, result = yield from modem.query(f"AT{found}")
        if result is None and not (yield from modem.ask("AT")):
            return False
        answers[found] = lines if result and result.kind is Kind.OK else None
    modem.family, modem.identified = found, True
    return True


def _fill_in(commands: list[str], settings: ModemSettings) -> list[str]:
    escape, guard = ord(settings.escape[0]), int(settings.guard_time * 50)
    wait = ceil(settings.dial_timeout)
    return [command.format(escape=escape, guard=guard, wait=wait) for command in commands]


def _chosen(command: str, settings: ModemSettings) -> bool:
    return not settings.chosen.keys().isdisjoint(hayes_commands(f"AT{command}"))


def _apply(modem: Dialogue, commands: list[str]) -> Procedure[bool]:
    """Send settings, and read back auto-answer: the station answers calls itself."""
    commands = [command for command in commands if command not in modem.rejected]
    alone = modem.family.one_command_a_line
    if alone:  # a reset may have turned results off, and no one command is sure to restore them
        yield from modem.ask("ATV1Q0")
    batches: list[list[str]] = []
    for command in [*commands, _ASK_AUTO_ANSWER]:
        if alone or not batches or len("".join(batches[-1]) + command) > MAX_LINE_CHARS:
            batches.append([])
        batches[-1].append(command)
    lines: list[str] = []
    while batches:
        batch = batches.pop(0)
        lines, result = yield from modem.query("AT" + "".join(batch))
        if result is None:
            # It may still be deaf from a reset, and starting afresh would only reset it again.
            lines, result = yield from modem.query("AT" + "".join(batch))
        # Some firmwares say nothing to a command that they lack.
        if result is None and not (yield from modem.ask("AT")):
            return False
        if result is None or result.kind is not Kind.OK:
            if len(batch) > 1:  # an error ends a line (V.250 5.6), so try each command alone
                batches[:0] = [[command] for command in batch]
            else:
                _note_rejection(modem, batch[0])
    yield from _confirm_auto_answer_off(modem, lines)
    return True


def _note_rejection(modem: Dialogue, command: str) -> None:
    asked_for = modem.flow != "none" and command in modem.family.flow[modem.flow]
    if command == _AUTO_ANSWER_OFF or asked_for or not modem.family.members_differ:
        _warn(modem, command, f"the modem rejects AT{command}; going on without it")
    modem.rejected.add(command)


def _confirm_auto_answer_off(modem: Dialogue, answer: list[str]) -> Procedure[None]:
    def rings(lines: list[str]) -> bool:
        return any(line.isdigit() and int(line) for line in lines)

    if answer and not rings(answer):
        return
    # A modem that obeys one command a line has skipped S0=0, and S0? too if that was not alone.
    yield from modem.ask(f"AT{_AUTO_ANSWER_OFF}")
    answer, _ = yield from modem.query(f"AT{_ASK_AUTO_ANSWER}")
    if rings(answer):
        message = "the modem keeps auto-answer on, so it takes every call: check its switches"
        _warn(modem, "auto-answer", message)


def _set_data_mode_and_caller_id(modem: Dialogue) -> Procedure[None]:
    """Older members of a family know none of these commands, and need no warning."""
    data_mode = filter(None, [modem.family.data_mode])
    for choices in (data_mode, caller_id_commands(modem.family, modem.settings)):
        for command in choices:
            result = yield from modem.ask(f"AT{command}")
            if result is None or result.kind is Kind.OK:
                break
            modem.rejected.add(command)


def _warn(modem: Dialogue, subject: str, message: str) -> None:
    if subject not in modem.rejected:
        modem.rejected.add(subject)
        modem.outputs.append(Warned(message))
