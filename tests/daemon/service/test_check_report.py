"""What `teled check --report` writes."""

import tomllib

import pytest

from teled.daemon.core.modem.families import FAMILIES
from teled.daemon.service.check_report import model_text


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
    ],
)
def test_nothing_private_is_written(family, line):
    text = model_text(FAMILIES[family], {"I": f"Firmware\r\n{line}\r\nOK\r\n"}, {})
    assert not any(private in text for private in ("secret", "10.9", "7F", "5559876"))
    assert tomllib.loads(text)["replies"]["I"].splitlines()[::2] == ["Firmware", "OK"]
