"""`teled emulate` and its control socket."""

import signal
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from teled.daemon.cli.emulate import emulate
from tests.emulator.live import COMMAND, Client, connect, converse, emulating, request
from tests.emulator.virtual import NO_CARRIER


def test_a_call_under_control(folder):
    def control(method, **params):
        [reply] = converse(folder, request(method, number="5550002", **params))
        return reply["result"]

    modems = "5550001", "555-0002,baud=1200,personality=reliable,delay=0.01"
    with emulating(folder, *modems, "--fast", "--ber", "1") as process:
        with Client(folder / "5550001") as a, Client(folder / "5550002") as b:
            connect(a, b)
            state = control("modem.state")
            assert [state[key] for key in ("state", "peer", "baud")] == ["online", "5550001", 1200]
            assert state["faults"]["delay"] == 0.01
            a.send(b"\x0f")
            assert b.read() == b"\xf0"
            control("line.noise", ber=0), control("line.gap", seconds=0)
            a.send(b"\x0f")
            assert b.read() == b"\x0f"
            control("line.drop")
            assert a.expect(NO_CARRIER) == b.expect(NO_CARRIER) == NO_CARRIER
        assert control("line.faults", junk=3)["faults"]["junk"] == 3
        assert control("modem.unplug")["state"] == "unplugged"
        assert control("modem.plug")["state"] == "idle"
        process.send_signal(signal.SIGTERM)
        assert (process.wait(), list(folder.iterdir())) == (0, [])


def test_a_killed_emulator_s_folder_is_reused(folder):
    with emulating(folder):
        pass
    with emulating(folder) as process:
        assert converse(folder, request("modem.state", number=5550001))[0]["result"]
        process.send_signal(signal.SIGINT)
        assert (process.wait(), list(folder.iterdir())) == (0, [])


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        (b"{\n\r\n\xff\n" + b"[" * 100_000, [-32700] * 3),
        (b"[]\n5\n{}", [-32600] * 3),
        (request("line.cut", number="5550001"), [-32601]),
        (request("line.drop"), [-32602]),
        (request("line.drop", number="5550001", ber=0), [-32602]),
        (request("line.noise", number="5550001"), [-32602]),
        (request("line.noise", number="5550001", ber="much"), [-32602]),
        (request("line.faults", number="5550001", self=1), [-32602]),
        (request("line.gap", number="5550001", seconds=-1), [-32602]),
        (request("line.drop", number="1"), [-32000]),
        (b" " * (1024 * 1024 + 1), [-32000]),
        (b'{"jsonrpc":"2.0","method":"nothing"}', []),
        (b'[{"method":"modem.list"}]', []),
        (b'{"id":true,"method":"modem.list"}', [-32600]),
        *((b'{"id":%s,"method":"modem.list"}' % id, [-32700]) for id in (b"NaN", b"1e999")),
        (request("modem.list", number="5550001"), [-32602]),
        (request("modem.ring", number="5550001", caller=[]), [-32602]),
        (request("modem.ring", number="5550001", name=5), [-32602]),
        (request("modem.ring", number="5550001", rings=0), [-32602]),
    ],
    ids=range(20),
)
def test_bad_requests(modem_pair, text, codes):
    replies = converse(Path(modem_pair[0].path).parent, text)
    assert [reply["error"]["code"] for reply in replies] == codes


def test_a_batch(modem_pair):
    batch = b"[%s,5]" % request("modem.state", number="5550001")
    [[good, bad]] = converse(Path(modem_pair[0].path).parent, batch)
    assert (good["id"], good["result"]["state"], bad["error"]["code"]) == (7, "idle", -32600)


def test_a_person_rings_and_the_socket_tells_all(modem_pair):
    def control(method, **params):
        return converse(Path(modem_pair[0].path).parent, request(method, **params))[0]["result"]

    with Client(modem_pair[0].path) as a:
        a.command(b"AT+VCID=1")
        ringing = control("modem.ring", number="5550001", caller="P", name="HOME, AWAY", rings=99)
        assert (ringing["state"], ringing["person"]["state"]) == ("ringing", "ringing")
        a.expect(b"NMBR = P\r\nNAME = HOME, AWAY\r\n")
        a.command(b"ATH1")
        assert control("modem.state", number="5550001")["person"]["state"] == "answered"
        a.command(b"ATH")
    first, second = control("modem.list")
    assert (first["person"]["state"], second["person"]) == ("hung_up_on", None)
    entries = control("modem.transcript", number="5550001")
    assert [e["text"] for e in entries if e["kind"] == "command"] == ["AT+VCID=1", "ATH1", "ATH"]
    document = control("rpc.discover")
    assert document["components"]["schemas"]["State"]["properties"].keys() == first.keys()
    [ring] = (method for method in document["methods"] if method["name"] == "modem.ring")
    required = {param["name"]: param["required"] for param in ring["params"]}
    assert required == {"number": True, "caller": False, "name": False, "rings": False}


def test_a_shown_model_can_be_edited_and_used(folder):
    shown = CliRunner().invoke(emulate, ["--show-model", "usr"]).output
    (folder / "mine.toml").write_text(shown)
    modems = "1", f"2,model={folder}/mine.toml"
    with (
        emulating(folder, *modems, "--model", "hayes-2400", "--alias", "12=2", "--fast"),
        Client(folder / "1") as a,
        Client(folder / "2") as b,
    ):
        a.command(b"AT&K3", b"ERROR"), b.command(b"AT&B1")
        a.send(b"ATDT12\r")
        b.expect(b"RING")


def test_run_gives_the_paths_and_its_status(folder):
    script = 'test -c "$TELED_PORT_7" -a -S "$TELED_CONTROL" && echo $TELED_PORTS; exit 3'
    done = subprocess.run([*COMMAND, folder, "7", "8", "--run", script], capture_output=True)
    assert (done.returncode, done.stdout.decode()) == (3, f"{folder}/7 {folder}/8\n")
    assert not list(folder.iterdir())


def test_a_signal_stops_the_command_and_its_children(folder):
    script = "sh -c 'echo ready; exec sleep 600'; echo survived"
    with emulating(folder, "--run", script) as process:
        process.terminate()
        assert (process.stdout.read(), process.wait()) == (b"", 128 + signal.SIGTERM)


@pytest.mark.parametrize(
    ("arguments", "words"),
    {
        "--baud 0": "baud must be from",
        "--ber 2": "ber must be a number from 0 to 1",
        "--personality rude": "no personality 'rude'",
        "../x": "not a telephone number",
        "1 1": "1 is given twice",
        "1,baud=fast": "'fast' is no value for baud",
        "1,speed=3": "no option 'speed': choose from baud, name, personality, ber",
        "1,name=\a": "printable",
        "--listen 5550001": "--listen takes NUMBER=[HOST:]PORT",
        "--listen 5550001=70000": "not a network address",
        "--book 9=ssh://localhost:22": "not a network address",
        "--tcp 5550001=telnet://localhost:23": "not a network address",
        "--book 9=a..b:23": "not a network address",
        "--listen 5550001,9=0": "no modem 9",
        "--model acme": "no model 'acme'",
        "--mode 777": "--mode takes permissions",
        "--control-lines": "only what --run starts",
        "--device 5550001=x,speed=3": "a device has no option 'speed=3'",
        "--init S7=0": "S7=0",
        "--config /nowhere": "cannot read /nowhere",
        "--rfc2217 9=0": "no modem 9",
        "--book 5550001=1": "given twice",
    }.items(),
)
def test_a_mistake_gets_one_line(folder, arguments, words):
    result = CliRunner().invoke(emulate, [str(folder), *arguments.split()])
    assert (result.exit_code, result.output.count("\n")) == (2, 1)
    assert words in result.output


def test_an_alias_for_nobody_is_a_mistake(lab):
    result = lab.run("emulate", lab.folder, "--alias", "1=2", "--run", "true")
    assert (result.returncode, "no modem 2" in result.stderr) == (2, True)


def test_a_number_is_not_taken_for_the_folder(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    result = lab.run("emulate", "5550001", "5550002", "--run", "true")
    assert (result.returncode, list(lab.folder.iterdir())) == (2, [])
    assert "DIR comes before the numbers" in result.stderr
