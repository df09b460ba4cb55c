"""What `teled check --report` writes."""

import re
import tomllib

import pytest

from teled.daemon.line.modem.families import FAMILIES
from teled.daemon.service.check_report import describe_modem, model_text
from teled.emulator.exchange import Exchange
from teled.emulator.models import MODEL_NAMES


class VirtualBench:
    """One emulated modem, which is given five virtual seconds for each reply."""

    def __init__(self, model):
        self.exchange = Exchange(model=model)
        self.modem = self.exchange.add("5550001")

    async def say(self, line, *_):
        self.modem.write(line.encode() + b"\r")
        return await self.listen()

    async def listen(self, *_):
        self.exchange.advance(self.exchange.now + 5)
        return self.modem.read()


@pytest.mark.parametrize("model", MODEL_NAMES)
async def test_the_emulator_answers_from_a_report_as_the_modem_did(model, folder):
    bench = VirtualBench(model)
    for line in ("ATS0=1", "AT&Z0=5559876", "AT$PASS=hunter2"):
        await bench.say(line)
    told = len(bench.modem.transcript)
    report = await describe_modem(bench, 2400)
    written = tomllib.loads(report)
    assert (written["base"], written["registers"]["S0"]) == (model, 1)
    assert "5559876" not in report
    assert "hunter2" not in report
    for _, kind, text in list(bench.modem.transcript)[told:]:
        assert kind == "reply" or not re.search("off hook|&", text)

    (folder / "mine.toml").write_text(report)
    assert await describe_modem(VirtualBench(folder / "mine.toml"), 2400) == report


def test_any_bytes_and_any_register_answer_make_valid_toml():
    reply = "".join(map(chr, range(256)))
    registers = {0: "\r\n001\r\n\r\nOK\r\n", 7: "\r\n999\r\nOK\r\n", 8: "", 38: "\r\nERROR\r\n"}
    model = tomllib.loads(model_text(FAMILIES["usr"], {"I3": reply}, registers))
    assert model == {
        "version": 1,
        "base": "usr",
        "replies": {"I3": reply},
        "registers": {"S0": 1, "S38": False},
    }


@pytest.mark.parametrize("family", ["zimodem", "wifi232", "retro-wifi", "generic"])
@pytest.mark.parametrize(
    "line",
    [
        "CONNECTED TO secret net (10.9.8.7)",
        "ERROR ON secret",
        "SSID.......: secret",
        "Pass.......: secret",
        "mDNS name..: secret.local",
        "WEB CONFIG.: HTTP://10.9.8.7",
        "MAC ADDRESS: 5C:CF:7F:9:8:7",
        "Speed dial 0: secret:23",
        "Last 5559876",
        "Network: secret",
        "At 5C-CF-7F-09-08-07",
        "At fe80::5ECF:7FFF:FE01:203",
    ],
)
def test_nothing_private_is_written(family, line):
    text = model_text(FAMILIES[family], {"I": f"Firmware\r\n{line}\r\nOK\r\n"}, {})
    assert not any(private in text for private in ("secret", "10.9", "7F", "5559876"))
    assert tomllib.loads(text)["replies"]["I"].splitlines()[::2] == ["Firmware", "OK"]


@pytest.mark.parametrize(
    ("banner", "written"), [("Fork 1.0\r\nCONNECTED TO secret", "example"), ("Acme", "Acme 9000")]
)
def test_a_renamed_zimodem_does_not_give_its_network_away_in_i3(banner, written):
    replies = {"I": f"{banner}\r\nOK\r\n", "I3": "\r\nAcme 9000\r\nOK\r\n"}
    model = tomllib.loads(model_text(FAMILIES["generic"], replies, {}))
    assert model["replies"]["I3"] == f"\r\n{written}\r\nOK\r\n"
