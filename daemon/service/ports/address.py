"""Reads a port's name: a device's path, or a URL."""

import re
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

# Scheme -> the options that it accepts. They are pyserial's, and change nothing here: they work
# around waits that this client does not make.
_SCHEMES = {
    "socket": {"logging"},
    "rfc2217": {"logging", "ign_set_control", "poll_modem", "timeout"},
    "listen": set(),
}


class Address(NamedTuple):
    """A port on the network."""

    scheme: str
    host: str
    port: int


def check_port_name(port: str) -> None:
    """Raise ValueError, saying why, if `port` cannot name a port."""
    parse_address(port)


def parse_address(port: str) -> Address | None:
    """Give the address in a URL, or None for a device's path."""
    if not port.strip() or not port.isprintable():
        raise ValueError(f"{port!r} is not a port: give a device such as /dev/ttyUSB0, or a URL")
    scheme, separator, _ = port.lower().partition("://")
    if re.fullmatch(r"[\w.-]+:\d+", port):
        raise ValueError(f"{port} is not a device: for a network address, write socket://{port}")
    if not separator:
        return None
    if scheme not in _SCHEMES:
        raise ValueError(
            f"{port} is not a port: give a device's path, or a socket://, listen:// or "
            "rfc2217:// URL"
        )
    malformed = ValueError(f"{port} is not {scheme}://HOST:PORT with a PORT from 1 to 65535")
    try:
        parts = urlsplit(port)
        host, number = parts.hostname, parts.port
        (host or "").encode("idna")
    except ValueError:
        raise malformed from None
    if not host or not number or parts.path.strip("/") or parts.fragment or "@" in parts.netloc:
        raise malformed
    for option in parse_qs(parts.query, keep_blank_values=True):
        if option not in _SCHEMES[scheme]:
            raise ValueError(f"{port} has the unknown option {option!r}")
    return Address(scheme, host, number)
