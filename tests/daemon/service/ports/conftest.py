"""Ptys, TCP ports and a lock folder of the tests' own."""

import pytest

from teled.daemon.service.ports import locks, supervisor
from tests.daemon.service.ports.rigs import Pty, reserve_port


@pytest.fixture(autouse=True)
def lock_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "LOCK_FOLDER", tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(supervisor, "FIRST_RETRY_S", 0.005)


@pytest.fixture
def pty(folder):
    pty = Pty(folder / "port")
    yield pty
    pty.unplug()


@pytest.fixture
def tcp_port():
    with reserve_port() as reservation:
        yield reservation.getsockname()[1]
