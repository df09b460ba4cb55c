"""Whole daemons on each kind of port."""

import os
import signal

from teled.daemon.api.schema import ChatText
from tests.daemon.service.ports.rigs import reserve_port
from tests.support.processes import AWAY, HOME, eventually


def chat(home, away):
    for daemon in (home, away):
        daemon.reach("connected")
    home.client.say("+")
    assert away.event(ChatText).text == "+"
    eventually(lambda: home.client.status().link.queued == 0)  # or a lost call is redialled for it


def test_two_friends_over_tcp_reconnect_whichever_restarts(lab, tcp_port):
    home = lab.daemon("home", f"socket://127.0.0.1:{tcp_port}", "--direct")
    away = lab.daemon("away", f"listen://127.0.0.1:{tcp_port}", "--direct")
    chat(home, away)
    for dying, staying in ((away, home), (home, away)):
        dying.stop(signal.SIGKILL)
        staying.reach("no_port" if staying is home else "listening")
        dying.start()
        chat(home, away)


def test_a_call_over_rfc_2217_and_a_pty_survives_unplugging_both(lab):
    with reserve_port() as reservation:
        number = reservation.getsockname()[1]
        _, pty = lab.emulate("--baud", 115200, "--rfc2217", f"{HOME}={number}")
    home = lab.daemon("home", f"rfc2217://127.0.0.1:{number}", "--baud", 115200)
    away = lab.daemon("away", pty, "--baud", 115200, "--auto-answer")

    def call():
        home.reach("idle")
        away.reach("idle")
        home.client.dial(AWAY)
        chat(home, away)

    call()
    for number, daemon in ((HOME, home), (AWAY, away)):
        lab.control("modem.unplug", number=number)
        daemon.reach("no_port")
        lab.control("modem.plug", number=number)
    call()


def test_a_held_port_ends_the_second_daemon_and_a_killed_holder_frees_it(lab, pty):
    first = lab.daemon("first", pty.link, "--direct")
    first.reach("waiting")
    second = lab.daemon("second", os.ttyname(pty.near), "--direct")
    assert second.process.wait() == 1
    assert f"(pid {first.process.pid})" in second.log
    assert "Traceback" not in second.log
    first.stop(signal.SIGKILL)
    second.start()
    second.reach("waiting")


def test_a_modem_driven_by_its_configuration_alone(lab):
    """In numeric mode the emulator stands in for a modem with commands and words of its own."""
    config = lab.folder / "other.toml"
    config.write_text(
        """
        baud = 9600
        [modem]
        hayes = false
        init = ["ate0v0x0"]
        dial_prefix = "atdp"
        answer = "ata"
        """
    )
    ports = lab.emulate("--baud", 9600)
    home = lab.daemon("home", ports[0], "--config", config)
    away = lab.daemon("away", ports[1], "--config", config, "--auto-answer")
    home.reach("idle")
    away.reach("idle")
    assert home.client.request("modem.command", {"command": "ats7?"})["lines"] == ["050"]
    home.client.dial(AWAY)
    chat(home, away)


def test_a_listener_with_no_caller_is_no_fault(lab, tcp_port):
    address = f"127.0.0.1:{tcp_port}"
    home = lab.daemon("home", f"listen://{address}", "--record", lab.folder / "calls")
    assert home.reach("listening").message is None
    for how in (signal.SIGTERM, signal.SIGKILL):
        assert "warning" not in home.log
        away = lab.daemon("away", f"socket://{address}", "--direct")
        home.reach("connected")
        away.stop(how)
        home.reach("listening")
    assert lab.run("replay", "--exact", lab.folder / "calls").stdout.count("(exact)") == 2
