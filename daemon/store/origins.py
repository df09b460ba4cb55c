"""Where calls come from and go to: addresses, numbers, and the entries of the block list."""

import re
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv6Address, IPv6Network, ip_address, ip_network

from teled.daemon.api.errors import ApiError
from teled.daemon.store.store import Store

WITHHELD = ("P", "O")  # caller ID for a private number, and for one that is out of the area
NATIONAL_DIGITS = 10  # a number this long is the same one behind any country code
IPV6_HOUSEHOLD = 64  # bits; one subscriber has all the addresses under such a prefix

_STATION = re.compile("[0-9a-f]{24}")
_IPV4 = re.compile(r"[0-9]{1,3}(\.[0-9]{1,3}){3}")
_NUMBER = re.compile(r"\+?[() -]*(?:[0-9][() -]*){3,20}")
_address, _network = lru_cache(64)(ip_address), lru_cache(2048)(ip_network)


@lru_cache(maxsize=64)  # a caller's origin is held against each entry of the list
def parse(who: str) -> str:
    """The one spelling of an address, a network, a number or a station id. Raises ValueError."""
    text = who.strip()
    if _STATION.fullmatch(text.lower()):
        return text.lower()
    if text.upper() in WITHHELD:
        return text.upper()
    if _NUMBER.fullmatch(text):
        return re.sub("[^0-9]", "", text)
    with suppress(ValueError):
        network = ip_network(text.strip("[]").partition("%")[0], strict=False)
        return str(network.network_address if network.num_addresses == 1 else network)
    raise ValueError(
        f"{who[:60]!r} is not an address (203.0.113.7), a network (203.0.113.0/24),"
        " a number (5550002) or a station id as `teled calls` shows it"
    )


def covers(entry: str, origin: str | None, station: str | None) -> bool:
    """Whether an entry that `parse` gave names this caller."""
    if entry == station:
        return True
    try:
        caller = parse(origin or "")
        if caller.isdecimal() and entry.isdecimal() and not _STATION.fullmatch(entry):
            shorter, longer = sorted((caller, entry), key=len)
            return entry == caller or (len(shorter) >= NATIONAL_DIGITS and longer.endswith(shorter))
        return entry == caller or _address(caller) in _network(entry)
    except ValueError:
        return False


def source(origin: str | None) -> str | None:
    """What calls from this origin are counted under. None if it tells no callers apart."""
    if origin is None or origin in WITHHELD:
        return None
    with suppress(ValueError):
        return str(IPv6Network((int(IPv6Address(origin)), IPV6_HOUSEHOLD), strict=False))
    return origin


def dialled(address: str) -> str:
    """The one spelling of a number or a HOST:PORT, under which the station there is remembered."""
    text = address.strip().lower().removeprefix("socket://").partition("?")[0].rstrip("/")
    number = re.sub(r"^at.*?d[tp]?|[\s(),.+-]", "", text)
    host = re.sub(r"^atd[tp]?\s*", "", text)
    return number if number.isdecimal() and not _IPV4.fullmatch(host) else host


def forget(store: Store, address: str) -> None:
    """Let any station answer at this address or number. With no port, that covers all of them."""
    key = dialled(address)
    known = [each for each in store.users.addresses() if key in (each, each.rpartition(":")[0])]
    if not known:
        raise ApiError("invalid_params", f"no station has answered at {address[:60]!r}")
    for each in known:
        store.users.set_station_at(each, None)
