"""A modem's side of an outgoing call: dial tone, digits or a host's name, and the busy signal."""

import re
from collections.abc import Callable
from functools import partial

from teled.emulator.clock import Timer
from teled.emulator.models.schema import Event, Network
from teled.emulator.modem.console import Console
from teled.emulator.modem.dial_string import TELNET_PORT, dialing_time, numbers_in, split_host
from teled.emulator.modem.editor import LINE_LIMIT
from teled.emulator.modem.profile import S
from teled.emulator.network.line import Line
from teled.emulator.network.switch import Route, Switch

DIAL_TONE_S = 0.5
BUSY_DETECT_S = 2.0

_Then = Callable[[], None]


class Dialer:
    def __init__(
        self, switch: Switch, line: Line, console: Console, fail: Callable[[Event | None], None]
    ) -> None:
        self.dialed = ""  # since going off hook
        self._switch, self._line, self._console, self._fail = switch, line, console, fail
        self._timer = Timer(switch)

    def dial(self, text: str, then: _Then) -> None:
        """Call `then` after the last digit, or `fail` with the cause if no call can be made."""
        if network := self._console.model.network:
            self._dial_on_network(text, network, then)
        elif host := self._host_on_a_phone_line(text):
            self._after(0, partial(self._reach_host, *host, then))
        else:
            self._dial_digits(text.upper(), then)

    def stop(self) -> None:
        self.dialed, self._line.withheld = "", False
        self._timer.stop()

    def _after(self, seconds: float, action: _Then) -> None:
        self._timer.after(seconds * self._switch.timing.haste, action)

    def _line_is_dead(self) -> bool:
        """There is no dial tone either for a modem that picked up an incoming call."""
        line = self._line
        return line.faults.no_dialtone or (line.call is not None and line.call.callee is line)

    def _personality_ends_it(self) -> bool:
        words = self._console.personality.dial_result
        if words:
            self._fail(None)
            self._console.say(self._console.wording.result(words))
        return bool(words)

    def _dial_digits(self, text: str, then: _Then) -> None:
        profile = self._console.memory.profile
        listens = "detects_dial_tone" in self._console.wording.features
        blind_wait = profile.registers[S.BLIND_DIAL_S]
        if self._line_is_dead() and (listens or "W" in text):
            self._after(blind_wait, partial(self._fail, "no_dialtone"))
            return
        seconds = 0 if self.dialed else DIAL_TONE_S if listens else blind_wait
        self.dialed = (self.dialed + text)[:LINE_LIMIT]
        self._after(seconds + dialing_time(text, profile), partial(self._reach_number, text, then))

    def _reach_number(self, text: str, then: _Then) -> None:
        last = not text.endswith(";")
        if last and self._personality_ends_it():
            return
        before, withholds, after = self.dialed.partition("*67")
        self._line.withheld = bool(withholds)
        free = not (self._line.call or self._line_is_dead())
        busy = free and self._switch.route(self._line, numbers_in(before + after)) is Route.BUSY
        if last and busy and "detects_busy" in self._console.wording.features:
            self._after(BUSY_DETECT_S, partial(self._fail, "busy"))
        else:
            then()

    def _host_on_a_phone_line(self, text: str) -> tuple[str, int] | None:
        """An address with no port is digits, as on a real line, unless the switch can reach it."""
        text = re.sub("^[TP]", "", text, flags=re.IGNORECASE).strip('"')
        if self.dialed:
            return None
        if (found := split_host(text)) is None:
            if ":" not in text:
                return None
            self._switch.note(f"{self._line.number} cannot dial {text!r}: it is not HOST:PORT")
            return "", 0
        host, port = found
        is_address = re.fullmatch(r"(\d{1,3}\.){3}\d{1,3}", host)
        is_host = port or re.search(r"\.[a-z]{2,}$", host) or self._switch.knows_host(host)
        return (
            (host, port or TELNET_PORT)
            if is_host or (is_address and self._switch.dial_host)
            else None
        )

    def _dial_on_network(self, text: str, network: Network, then: _Then) -> None:
        """The exchange's numbers stand for the entries of the modem's own phone book."""
        wording, modifiers = self._console.wording, self._console.model.syntax.dial_modifiers
        many = self._console.model.syntax.style == "letters"  # others take one modifier at most
        count = len(text) - len(text.lstrip(modifiers + modifiers.lower()))
        target = text[count if many else min(count, 1) :]
        given = text[: len(text) - len(target)].upper()
        target = target.strip().strip('"')
        if re.fullmatch(r"[\d(), -]+", target):
            host, port = re.sub(r"\D", "", target), None
        else:
            host, port = split_host(target) or ("", None)
            wording.note({f"dial:{modifier}": 1 for modifier in given})
        wording.note({"host": host or target, "port": port or TELNET_PORT})
        for line in wording.lines("dialing"):
            self._console.say(wording.framed(line, ("", "\r\n")))
        self._after(network.dial_s, partial(self._reach_host, host, port or TELNET_PORT, then))

    def _reach_host(self, host: str, port: int, then: _Then) -> None:
        if self._personality_ends_it():
            return
        if self._line.call or self._line_is_dead() or not host:
            self._fail("unreachable")
            return
        if host.isdigit():
            route = self._switch.route(self._line, [host])
        else:
            route = self._switch.route_to_host(self._line, host, port)
        if route is Route.RINGING:
            then()
        elif route is Route.UNKNOWN and host.isdigit():
            self._fail("unknown_number")
        else:
            self._fail("busy" if route is Route.BUSY else "unreachable")
