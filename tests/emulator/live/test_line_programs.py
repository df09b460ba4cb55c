"""Unmodified Debian programs that need control lines. Each is given its pty by name."""

import os
import subprocess
import termios
from pathlib import Path

import pytest

from tests.daemon.service.ports.rigs import reserve_port
from tests.emulator.live import COMMAND, CONTENT, Client, lines, running
from tests.emulator.virtual import NO_CARRIER
from tests.support.processes import eventually

pytestmark = pytest.mark.modems(baud=115200, control_lines=True)


def test_picocom_hangs_up_by_dtr(program, folder):
    """By `teled emulate --run`, inside a test that may have control lines of its own."""
    picocom = f"exec {program('picocom')} --nolock --quiet $TELED_PORT_5550001"
    command = *COMMAND, folder, "--fast", "--control-lines", "--run", picocom
    keyboard, terminal = os.openpty()
    with (
        Client(os.ttyname(terminal)) as console,
        running(*command, on=console, stderr=subprocess.PIPE) as emulator,
        Client(keyboard) as user,
    ):
        os.close(terminal)
        assert emulator.stderr.readline().startswith(b"ready")
        with Client(folder / "5550002") as b:
            b.command(b"ATS0=1")
            eventually(lambda: not termios.tcgetattr(keyboard)[3] & termios.ICANON)
            user.command(b"ATDT5550002", b"CONNECT")
            b.expect(b"CONNECT 2400\r\n")
            user.send(b"\x01\x10")  # C-a C-p pulses DTR
            assert b.expect(NO_CARRIER) == NO_CARRIER
            user.expect(b"OK")
            user.command(b"AT")
        user.send(b"\x01\x18")
        assert emulator.wait() == 0


UUCP_FILES = {
    "config": """nodename {name}
        spool {home}/spool
        pubdir {home}/public
        lockdir {home}
        logfile {home}/log
        statfile {home}/statistics
        debugfile {home}/debug
        sysfile {home}/sys
        portfile {home}/port
        dialfile {home}/dial
        passwdfile {home}/passwd""",
    "sys": """system {other}
        time any
        port modem
        phone 5550002
        chat ogin: home word: secret
        protocol i""",
    "port": """port modem
        type modem
        device {device}
        speed 115200
        dialer hayes""",
    "dial": r"""dialer hayes
        chat "" ATZ OK ATDT\T CONNECT \m\c
        chat-fail BUSY""",
    "passwd": "home secret",
}


@pytest.mark.modems(mode=0o666)
def test_uucico_moves_a_file(program, modem_pair, folder, sent):
    uucico, uucp = program("uucico"), program("uucp")
    folder.chmod(0o755)  # as root, these programs become the user uucp
    for name, other, modem in zip(("home", "away"), ("away", "home"), modem_pair, strict=True):
        home = folder / name
        for place in (home, home / "spool", home / "public"):
            place.mkdir()
            place.chmod(0o777)
        for file, text in UUCP_FILES.items():
            text = text.format(name=name, other=other, home=home, device=modem.path)
            (home / file).write_text(text + "\n")
    home, away = (("-I", folder / name / "config") for name in ("home", "away"))
    subprocess.run([uucp, *home, "-r", "-C", sent, "away!~/"], check=True, cwd=folder)
    with Client(modem_pair[1].path) as b:
        b.command(b"ATS0=1")
        with running(uucico, *home, "-D", "-q", "-S", "away") as calling:
            b.expect(b"CONNECT 115200\r\n")
            with running(uucico, *away, "-D", "-q", "-l", on=b) as called:
                assert (calling.wait(), called.wait()) == (0, 0)
    assert (folder / "away" / "public" / sent.name).read_bytes() == CONTENT


def test_ser2net_passes_dcd_to_a_daemon(program, modem_pair, lab):
    first, second = modem_pair
    with reserve_port() as reservation:
        port = reservation.getsockname()[1]
        (lab.folder / "ser2net.yaml").write_text(
            "connection: &modem\n"
            f"  accepter: telnet(rfc2217),tcp,127.0.0.1,{port}\n"
            f"  connector: serialdev(nouucplock),{first.path},115200n81,local\n"
        )
        lab.spawn([program("ser2net"), "-n", "-c", lab.folder / "ser2net.yaml"])
        url, speed = f"rfc2217://127.0.0.1:{port}", ("--baud", 115200)
        home = lab.daemon("home", url, *speed, "--record", lab.folder / "calls")
        away = lab.daemon("away", second.path, *speed, "--auto-answer")
        home.reach("idle"), away.reach("idle")
        late = lab.daemon("late", url, *speed)
        eventually(lambda: "Port already in use" in (late.client.status().message or ""))
        late.stop()
        home.client.dial("5550002")
        [recording] = eventually(lambda: list((lab.folder / "calls").glob("*.jsonl")))
        eventually(lambda: '"dcd":true' in recording.read_text().replace(" ", ""))
        home.client.hangup()
        home.reach("idle")
    during_the_call = lines(first)[lines(first).index("DCD on") :]
    assert during_the_call.index("DTR off") < during_the_call.index("DCD off")


@pytest.mark.modems(baud=9600)
def test_a_dos_program_dials_sees_the_carrier_and_hangs_up_by_dtr(program, modem_pair, folder):
    first, second = modem_pair
    source = Path(__file__).with_name("dial.asm")
    subprocess.run([program("nasm"), source, "-o", folder / "DIAL.COM"], check=True)
    device = Path(first.path).resolve().relative_to("/dev")
    assert device.parent.name == "pts"
    (folder / "dosbox.conf").write_text(
        "[cpu]\ncycles=fixed 300\n[mixer]\nnosound=true\n[midi]\nmididevice=none\n"
        "[render]\nframeskip=10\n"
        f"[serial]\nserial1=directserial realport:{device}\n"
        "serial2=disabled\nserial3=disabled\nserial4=disabled\n"
        f"[autoexec]\nmount c {folder}\nc:\ndial > result.txt\nexit\n"
    )
    environment = {"HOME": str(folder), "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    with Client(second.path) as b:
        b.command(b"ATS0=1")
        with running(program("dosbox"), "-conf", folder / "dosbox.conf", env=environment) as dosbox:
            b.expect(b"hello from DOS")
            b.send(b"!")
            assert (b.expect(NO_CARRIER), dosbox.wait()) == (NO_CARRIER, 0)
    assert (folder / "RESULT.TXT").read_text() == "carrier, hung up"
