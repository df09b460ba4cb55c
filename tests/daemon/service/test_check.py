"""`teled check`."""

import fcntl
import json
import os
import termios

import pytest
import trio
from click.testing import CliRunner

from teled.daemon.cli.main import main
from teled.daemon.line.modem import ModemSettings
from teled.daemon.service import check as checks
from teled.daemon.service.ports import PortSettings, locks
from tests.daemon.service.ports.rigs import Pty, reserve_port

pytestmark = pytest.mark.modems(baud=115200)


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "LOCK_FOLDER", tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))


@pytest.fixture
def pty(folder):
    pty = Pty(folder / "port")
    yield pty
    pty.unplug()


def run(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)], catch_exceptions=False)


async def findings(port, settings, baud=115200):
    found = []
    await checks.check(PortSettings(str(port), baud), settings, found.append)
    return {finding.check: f"{finding.verdict}: {finding.message}" for finding in found}


async def respond(pty, reply):
    while True:
        line = b""
        while not line.endswith(b"\r"):
            line += await pty.read(1)
        os.write(pty.fd, reply(line))


def test_a_good_modem_and_a_rejected_init_command(modem_pair, folder):
    config = folder / "teled.toml"
    config.write_text(f'port = "{modem_pair[0].path}"\n[modem]\ninit = ["ATM0", "ATV9"]\n')
    result = run("--config", config, "--baud", 115200)
    assert result.exit_code == 0
    assert "warning  init      the modem answered ERROR to ATV9 in modem.init" in result.output
    assert "ok       identity  teled" in result.output
    assert "ok       family    teled: " in result.output
    assert "auto-answer off (S0=0)" in result.output
    assert "ok       speed     it takes 115200 baud" in result.output


def test_a_report_is_written_before_the_set_up_changes_the_modem(lab):
    port, _ = lab.emulate("--baud", 115200, "--model", "wifi232")
    result = run("--port", port, "--baud", 115200, "--report", lab.folder / "mine.toml")
    assert "ok       family    wifi232: " in result.output
    assert "ok       report    wrote " in result.output
    assert "\nS0 = 1\n" in (lab.folder / "mine.toml").read_text()


@pytest.mark.parametrize(
    "dcd",
    [
        "ok: DCD follows",
        pytest.param("warning: DCD stays low", marks=pytest.mark.modems(personality="dcd-low")),
        pytest.param("warning: DCD stays high", marks=pytest.mark.modems(personality="dcd-high")),
    ],
)
async def test_dcd(modem_pair, monkeypatch, dcd):
    monkeypatch.setattr(checks, "DCD_S", 60 if dcd.startswith("ok") else 0.05)
    assert (await findings(modem_pair[0].rfc2217, ModemSettings()))["dcd"].startswith(dcd)


@pytest.mark.modems(control_lines=True)
async def test_dcd_is_tested_on_a_pty_that_has_control_lines(modem_pair, monkeypatch):
    monkeypatch.setattr(checks, "DCD_S", 60)
    found = await findings(modem_pair[0].path, ModemSettings())
    assert found["dcd"] == "ok: DCD follows the modem"


async def test_a_modem_that_ignores_questions_about_itself_passes(pty, nursery):
    nursery.start_soon(respond, pty, lambda line: b"" if line == b"ATI\r" else b"\r\nOK\r\n")
    found = await findings(pty.link, ModemSettings(family="generic"))
    assert found["identity"] == "warning: the modem does not say what it is"
    assert not [text for text in found.values() if text.startswith("failed")]


async def test_a_modem_at_another_speed_is_found(pty, nursery, monkeypatch):
    def reply(line):
        understood = termios.tcgetattr(pty.fd)[5] == termios.B115200
        return b"\r\nOK\r\n" if understood else b"\x80\xf8"

    monkeypatch.setattr(checks, "REPLY_S", 60)
    nursery.start_soon(respond, pty, reply)
    found = await findings(pty.link, ModemSettings(guard_time=0.1, command_timeout=0.1), 57600)
    assert found["modem"].startswith("failed")
    assert found["speed"] == "failed: it answers at 115200 baud: use --baud 115200"


async def test_a_silent_port(pty, monkeypatch):
    monkeypatch.setattr(checks, "REPLY_S", 0)
    monkeypatch.setattr(checks, "SPEEDS", (115200, 9600))
    found = await findings(pty.link, ModemSettings(guard_time=0.1, command_timeout=0.1))
    assert "switched on" in found["modem"]
    assert "at no speed" in found["speed"]


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (b"", "ok: nothing echoes"),
        (b"AT\r", "failed: what is sent comes back"),
        (b"AT\r\r\nOK\r\n", "failed: a modem answers"),
    ],
)
async def test_a_cable(pty, nursery, mock_clock, reply, verdict):
    async def answer():
        await pty.read(3)
        os.write(pty.fd, reply)
        mock_clock.autojump_threshold = 0.2

    nursery.start_soon(answer)
    assert (await findings(pty.link, None))["cable"].startswith(verdict)


def test_a_held_port_as_json(pty):
    fcntl.flock(pty.near, fcntl.LOCK_EX)
    result = run("--port", pty.link, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["ok"]) == (1, False)
    assert [(f["check"], f["verdict"]) for f in report["findings"]] == [("locks", "failed")]
    assert f"pid {os.getpid()}" in report["findings"][0]["message"]


async def test_a_program_that_has_the_port_open_without_a_lock(pty, monkeypatch):
    monkeypatch.setattr(checks, "REPLY_S", 0)
    other = await trio.lowlevel.open_process(["sleep", "600"], stdin=pty.near)
    try:
        assert f"(pid {other.pid}) has the port open" in (await findings(pty.link, None))["locks"]
    finally:
        other.kill()
        await other.wait()


def test_addresses():
    with reserve_port() as reservation:
        address = f"127.0.0.1:{reservation.getsockname()[1]}"
        assert "free to listen on" in run("--port", f"listen://{address}").output
        assert "connection refused" in run("--port", f"socket://{address}").output


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--port", "/nonexistent/port"], 1, "does not exist"),
        ([], 2, "give --port"),
        (["--port", "telnet://host:23"], 2, "is not a port"),
        (["--port", "/nonexistent/port", "--baud", "5"], 2, "--baud"),
        (["--port", "/nonexistent/port", "--direct", "--report", "x"], 2, "needs a modem"),
        (["--config", "/nonexistent/teled.toml"], 2, "cannot read"),
    ],
)
def test_mistakes(arguments, status, words):
    result = run(*arguments)
    assert result.exit_code == status
    assert words in result.output
