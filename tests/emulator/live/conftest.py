"""A TCP host to call, and a file to send."""

import socket

import pytest

from tests.emulator.live import CONTENT, PATIENCE_S


@pytest.fixture
def host():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_S)
        yield server


@pytest.fixture
def sent(folder):
    (folder / "in").mkdir()
    (folder / "file.bin").write_bytes(CONTENT)
    return folder / "file.bin"
