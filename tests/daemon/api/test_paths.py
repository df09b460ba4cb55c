import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.api import paths
from teled.daemon.api.errors import SocketError


@pytest.fixture
def bare(monkeypatch, folder):
    """An account with no runtime folder."""
    for variable in ("RUNTIME_DIRECTORY", "STATE_DIRECTORY", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(paths, "LOGIN_FOLDERS", folder / "logins")
    return folder / f"teled-{os.geteuid()}"


def test_slugs_never_change_since_saved_games_are_found_by_them():
    assert paths.port_slug("/dev/ttyUSB0") == "ttyUSB0"
    assert paths.port_slug("socket://example.org:2323") == "example-org-2323-f14143c5"
    assert (
        paths.port_slug("/dev/serial/by-id/usb-U.S.Robotics_USB_Modem_0000002-if00")
        == "B-Modem-0000002-if00-2c111d2f"
    )


def test_ports_that_look_alike_get_different_slugs():
    ports = ["/a/5550001", "/b/5550001", "/dev/5550001", "socket://h:1", "listen://h:1", "/a/h:1"]
    assert len({paths.port_slug(port) for port in ports}) == len(ports)


def test_one_port_spelt_two_ways_gets_one_slug(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert paths.port_slug("./line//1") == paths.port_slug(f"{Path.cwd()}/line/1")


@given(st.text())
def test_a_slug_is_a_short_plain_file_name(port):
    assert re.fullmatch("[A-Za-z0-9][A-Za-z0-9-]{0,28}", paths.port_slug(port))


def test_the_service_folders_come_before_the_users(bare, folder, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(folder))
    monkeypatch.setenv("XDG_STATE_HOME", "/state")
    assert paths.default_socket("/dev/ttyUSB0") == folder / "teled/ttyUSB0.sock"
    assert paths.default_state_dir() == Path("/state/teled/daemon")
    monkeypatch.setenv("RUNTIME_DIRECTORY", "/run/teled/a:/run/other")
    monkeypatch.setenv("STATE_DIRECTORY", "/var/lib/teled/a")
    assert paths.default_socket("/dev/ttyUSB0") == Path("/run/teled/a/ttyUSB0.sock")
    assert paths.default_state_dir() == Path("/var/lib/teled/a/daemon")


def test_a_cron_job_uses_the_same_folder_as_a_login(bare, folder):
    login = folder / "logins" / str(os.geteuid())
    login.mkdir(parents=True)
    assert paths.default_socket("/dev/ttyUSB0") == login / "teled/ttyUSB0.sock"


@pytest.mark.parametrize("runtime", ["", "relative", "/no/such/folder"])
def test_without_a_runtime_folder_a_private_one_is_made(bare, monkeypatch, runtime):
    monkeypatch.setenv("XDG_RUNTIME_DIR", runtime)
    assert paths.default_socket("/dev/ttyUSB0") == bare / "ttyUSB0.sock"
    assert bare.stat().st_mode & 0o777 == 0o700
    assert bare in paths.socket_folders()


@pytest.mark.parametrize("trap", ["link", "open"])
def test_a_folder_that_others_could_have_made_is_not_trusted(bare, folder, trap):
    if trap == "link":
        bare.symlink_to(folder)
    else:
        bare.mkdir()
        bare.chmod(0o777)
    with pytest.raises(SocketError, match="not a private folder"):
        paths.default_socket("/dev/ttyUSB0")
    assert paths.socket_folders() == [paths.SERVICE_FOLDER]
