import socket
from contextlib import ExitStack

import pytest

from teled.daemon.api import paths
from teled.daemon.api.server.listener import listening
from teled.daemon.client import BlockingClient, Disconnected, find_socket


@pytest.fixture
def listen(folder, monkeypatch):
    monkeypatch.delenv("TELED_SOCKET", raising=False)
    monkeypatch.delenv("RUNTIME_DIRECTORY", raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(folder))
    monkeypatch.setattr(paths, "SERVICE_FOLDER", folder / "run")
    with ExitStack() as stack:

        def listen(path):
            stack.enter_context(listening(path, None))
            return path

        yield listen


def test_the_argument_then_the_variable_then_the_only_daemon(listen, folder, monkeypatch):
    only = listen(paths.default_socket("/dev/ttyUSB0"))
    assert find_socket() == only
    monkeypatch.setenv("TELED_SOCKET", "")
    assert find_socket() == only
    monkeypatch.setenv("TELED_SOCKET", str(folder / "named"))
    assert find_socket() == folder / "named"
    assert find_socket(str(folder / "given")) == folder / "given"


def test_a_service_is_found_among_stale_sockets_and_other_files(listen, folder):
    service = listen(folder / "run" / "line1" / "ttyUSB0.sock")
    (folder / "run" / "notes.sock").touch()
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(folder / "run" / "dead.sock"))
    assert find_socket() == service


def test_several_are_listed(listen, folder):
    both = listen(paths.default_socket("/dev/ttyUSB0")), listen(folder / "run" / "a" / "b.sock")
    with pytest.raises(Disconnected, match="several") as caught:
        find_socket()
    assert all(str(path) in str(caught.value) for path in both)


def test_with_none_the_error_says_how_to_start_one(listen):
    with pytest.raises(Disconnected, match="teled --port"):
        find_socket()


@pytest.mark.parametrize(("name", "cause"), [("a", "no such socket"), ("a" * 200, "too long")])
def test_a_wrong_path_is_named(folder, name, cause):
    with pytest.raises(Disconnected, match=f"{folder / name}: .*{cause}"):
        BlockingClient(folder / name)
