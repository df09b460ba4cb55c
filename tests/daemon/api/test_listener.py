import grp
import os
import socket
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from teled.daemon.api.server.listener import SocketError, listening


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def reachable(path):
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0


def leave_stale(path):
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(path))


def refusal(path, group=None):
    with pytest.raises(SocketError) as caught, listening(path, group):
        pass
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.fixture
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def test_the_socket_and_its_new_folders_are_private_before_it_listens(
    folder, open_umask, monkeypatch
):
    path, modes, listen = folder / "a" / "b" / "api.sock", [], socket.socket.listen
    monkeypatch.setattr(
        socket.socket, "listen", lambda sock, n: (modes.append(mode(path)), listen(sock, n))
    )
    with listening(path, None):
        assert reachable(path)
    assert modes == [0o600]
    assert mode(path.parent) == mode(path.parent.parent) == 0o700
    assert list(path.parent.iterdir()) == []


@pytest.mark.parametrize("by_name", [True, False])
def test_a_group_reaches_the_socket(folder, by_name):
    gid = grp.getgrnam("daemon").gr_gid if os.geteuid() == 0 else os.getegid()
    path = folder / "new" / "api.sock"
    with listening(path, grp.getgrgid(gid).gr_name if by_name else str(gid)):
        assert (mode(path), path.stat().st_gid) == (0o660, gid)
        assert (mode(path.parent), path.parent.stat().st_gid) == (0o750, gid)


def test_a_stale_socket_is_replaced(folder):
    leave_stale(folder / "api.sock")
    with listening(folder / "api.sock", None):
        assert reachable(folder / "api.sock")


def test_a_live_socket_is_kept_and_its_holder_named(folder):
    with listening(folder / "api.sock", None):
        assert f"in use by pid {os.getpid()} (" in refusal(folder / "api.sock")
        assert reachable(folder / "api.sock")


def test_a_live_socket_that_accepts_no_more_is_kept(folder):
    path = folder / "api.sock"
    with socket.socket(socket.AF_UNIX) as busy:
        busy.bind(str(path))
        busy.listen(0)
        for _ in range(3):
            assert "in use" in refusal(path)


def test_what_is_not_a_socket_is_kept(folder):
    (folder / "notes").write_text("mine")
    (folder / "link").symlink_to("nowhere")
    assert "not a socket" in refusal(folder / "notes")
    assert "not a socket" in refusal(folder / "link")
    assert "not a socket" in refusal(folder)
    assert "Not a directory" in refusal(folder / "notes" / "api.sock")
    assert (folder / "notes").read_text() == "mine"


def test_mistakes_are_named(folder):
    assert "too long" in refusal(folder / ("é" * 50))
    assert "no group 'no-such'" in refusal(folder / "api.sock", "no-such")
    assert list(folder.iterdir()) == []


def test_a_successor_keeps_its_socket(folder):
    path = folder / "api.sock"
    with ExitStack() as successor:
        with listening(path, None):
            path.unlink()
            successor.enter_context(listening(path, None))
        assert reachable(path)


def test_of_daemons_that_start_together_one_wins(folder):
    path, together = folder / "api.sock", threading.Barrier(4)

    def start(_):
        together.wait()
        with ExitStack() as stack:
            try:
                stack.enter_context(listening(path, None))
            except SocketError as error:
                return str(error)
            finally:
                together.wait()
            return "won"

    with ThreadPoolExecutor(4) as pool:
        for _ in range(10):
            leave_stale(path)
            outcomes = list(pool.map(start, range(4)))
            assert outcomes.count("won") == 1
            assert sum("in use" in outcome for outcome in outcomes) == 3
