"""Network addresses as users write them, and listening on one."""

import re
import socket
from collections.abc import Mapping
from typing import NamedTuple

import trio

from teled.emulator.modem.dial_string import TELNET_PORT, check_number

LOOPBACK = "127.0.0.1"

# A port on loopback, a host and a port, or the text "[telnet://][HOST:]PORT". Port 0 is any.
Address = int | tuple[str, int] | str

_TEXT = re.compile(
    r"(?P<scheme>[a-z0-9]+://)?(?:(?:(?P<host>.*):)?(?P<port>\d{1,9})|(?P<bare>[^:]+?|\[.+]))/?",
    re.ASCII | re.IGNORECASE,
)
_HOST = re.compile(r"([\w:%-]{1,63}\.)*[\w:%-]{1,63}\.?", re.ASCII)


class Endpoint(NamedTuple):
    host: str
    port: int
    telnet: bool = False

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(address: Address, telnet_allowed: bool = True) -> Endpoint:
    if isinstance(address, str):
        endpoint = _parse_text(address, telnet_allowed)
    else:
        host, port = (LOOPBACK, address) if isinstance(address, int) else address
        endpoint = Endpoint(host, port)
    if not (_HOST.fullmatch(endpoint.host) and 0 <= endpoint.port < 65536):
        raise ValueError(f"{endpoint.host!r}, port {endpoint.port}, is not a network address")
    return endpoint


def _parse_text(text: str, telnet_allowed: bool) -> Endpoint:
    if parts := _TEXT.fullmatch(text.strip()):
        scheme = (parts["scheme"] or "socket://").lower()
        telnet = telnet_allowed and scheme == "telnet://"
        if telnet or (scheme in ("socket://", "tcp://") and parts["port"]):
            host = (parts["host"] or parts["bare"] or LOOPBACK).strip("[]")
            return Endpoint(host, int(parts["port"] or TELNET_PORT), telnet)
    form = "[HOST:]PORT or telnet://HOST[:PORT]" if telnet_allowed else "[HOST:]PORT"
    raise ValueError(f"{text!r} is not a network address: write {form}")


def by_number(given: Mapping[str, Address] | None, telnet_allowed: bool) -> dict[str, Endpoint]:
    endpoints = {}
    for written, address in (given or {}).items():
        if (number := check_number(written)) in endpoints:
            raise ValueError(f"the number {number} is given twice")
        endpoints[number] = parse_address(address, telnet_allowed)
    return endpoints


def shared_ports(given: Mapping[str, Address] | None) -> list[tuple[Endpoint, list[str]]]:
    """Each port with the numbers that share it: those given one address, or joined by commas."""
    groups: dict[tuple[Endpoint, str], list[str]] = {}
    for numbers, address in (given or {}).items():
        endpoint = parse_address(address)
        key = endpoint, "" if endpoint.port else numbers  # each port 0 is a different port
        groups.setdefault(key, []).extend(map(check_number, numbers.split(",")))
    return [(endpoint, numbers) for (endpoint, _), numbers in groups.items()]


def url_of(scheme: str, listener: trio.SocketListener) -> str:
    return f"{scheme}://{Endpoint(*listener.socket.getsockname()[:2])}"


def keep_alive(stream: trio.SocketStream) -> None:
    """Notice within five minutes a peer that has vanished, so that it does not hold a modem."""
    stream.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    for name, seconds in (("TCP_KEEPIDLE", 120), ("TCP_KEEPINTVL", 20)):
        if hasattr(socket, name):
            stream.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), seconds)
