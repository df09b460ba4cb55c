"""Ports' names."""

import pytest

from teled.daemon.service.ports import check_port_name
from teled.daemon.service.ports.address import parse_address


@pytest.mark.parametrize(
    ("name", "address"),
    [
        ("/dev/serial/by-id/usb-a:b", None),
        ("socket://host:23", ("socket", "host", 23)),
        ("LISTEN://[::1]:6400/", ("listen", "::1", 6400)),
        ("rfc2217://10.0.0.1:1?ign_set_control&timeout=3", ("rfc2217", "10.0.0.1", 1)),
    ],
)
def test_good_names(name, address):
    assert parse_address(name) == address


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("", "is not a port"),
        ("/dev/a\0", "is not a port"),
        ("loop://", "socket://, listen:// or rfc2217://"),
        ("socket://host", "HOST:PORT"),
        ("listen://:6400", "HOST:PORT"),
        ("socket://host:0", "HOST:PORT"),
        ("socket://host:65536", "HOST:PORT"),
        ("socket://host:telnet", "HOST:PORT"),
        ("socket://[::1:23", "HOST:PORT"),
        ("socket://a..b:23", "HOST:PORT"),
        ("socket://me@host:23", "HOST:PORT"),
        ("socket://host:23/path", "HOST:PORT"),
        ("rfc2217://host:23?baud=300", "unknown option 'baud'"),
    ],
)
def test_bad_names(name, words):
    with pytest.raises(ValueError, match=words):
        check_port_name(name)
