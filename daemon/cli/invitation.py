"""Network addresses as people type them, and the invitation that `teled host` prints."""

import ipaddress
import socket
from collections.abc import Sequence
from contextlib import suppress

from teled.daemon.cli.failure import BadInput

DEFAULT_PORT = 6400
EVERY_INTERFACE = "0.0.0.0"
ADDRESSES_SHOWN = 2


def split_address(text: str) -> tuple[str, int]:
    """HOST or HOST:PORT. An IPv6 address needs brackets only if a port follows it."""
    from teled.daemon.service.ports.address import parse_address

    text = text.strip()
    with suppress(ValueError):
        return str(ipaddress.IPv6Address(text.strip("[]"))), DEFAULT_PORT
    with suppress(ValueError):
        if address := parse_address(f"socket://{text}" + f":{DEFAULT_PORT}" * (":" not in text)):
            return address.host, address.port
    raise BadInput(f"{text!r} is not HOST or HOST:PORT, with a PORT from 1 to 65535")


def joined(name: str, port: int) -> str:
    return f"[{name}]:{port}" if ":" in name else f"{name}:{port}"


def reachable_names(name: str) -> list[str]:
    """What a friend can call a listener on this name or address by."""
    import ifaddr

    if name not in (EVERY_INTERFACE, "::"):
        return [name]
    addresses = (each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips)
    own = [
        ip for ip in addresses if isinstance(ip, str) and not ip.startswith(("127.", "169.254."))
    ]
    return own[:ADDRESSES_SHOWN] or [socket.gethostname()]


def invitation(
    names: Sequence[str], port: int, code: str | None, ssh_key: str, *, has_file: bool, guests: bool
) -> tuple[str, ...]:
    """What a friend should type, in paragraphs. Each command is indented.

    `has_file` says that the secret is in a file, and so is not shown.
    """
    proof = " --secret-file FILE" if has_file else f" {code}" if code else ""
    asked = "the secret" if has_file else "the code" if code else ""
    places = [each if port == DEFAULT_PORT else joined(each, port) for each in names]
    words = ["A friend with teled types:", *(f" teled join {each}{proof}" for each in places)]
    words += [f"A friend without it types{f' this, and then {asked}' if asked else ''}:"]
    words += [f" ssh -p {port} {each}" for each in names]
    words += [f"The first time, ssh must show the key {ssh_key}"]
    if guests:
        words += [f"Or, with no encryption{' (Secret: is the code)' if code else ''}:"]
        words += [f" telnet {each} {port}" for each in names]
    is_local = names[0] in ("localhost", "::1") or names[0].startswith("127.")
    reach = "this computer only" if is_local else "the network"
    who = f"Nobody gets in without {asked}." if asked else "Anyone can come in."
    return (*words, "", f"Port {port} is open to {reach}. {who}")
