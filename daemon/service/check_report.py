"""Asks a modem harmless questions, and writes its answers as a model file for the emulator.

No question dials, answers or changes a stored profile. None lists a profile either, as `&V` and
USRobotics' `I4` and `I5` do, since those hold stored numbers and Wi-Fi passwords.
"""

import json
import re

from teled.daemon.line.modem import setup
from teled.daemon.line.modem.dialogue import BITS_PER_BYTE, COMMAND_GAP_S, RESULT_BYTES
from teled.daemon.line.modem.families import GENERIC, Family
from teled.daemon.service.check_bench import MAX_REPLY_BYTES, Bench

MODEL_VERSION = 1
SILENCE_S = 2.0

_REGISTERS = (0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 25, 30, 38, 95)
_IDENTITY = ("I", "I0", "I1", "I2", "I3", "+GMI", "+GMM", "+GMR")
# A loose parser would take the A or D in some of these for an answer or a dial.
_ABILITIES = (
    *("+GCAP", "+FCLASS=?", "+VCID=?", "#CID=?"),
    *("+MS=?", "+ES=?", "+DS=?", "+IFC=?", "+IPR=?"),
)
_NO_MODEL = ("teled", "standard", "generic")  # the other families have a model of their own name

_RESULT = rb"(?:^|[\r\n])(OK|ERROR)\r\n?$"
_OF_A_NETWORK = re.compile(r"(?i)wi-?fi|ssid|network|connected to|error on|\d+(\.\d+){3}")
# What a Wi-Fi modem says of its owner's network, and what stands for it in the file.
_PRIVATE = (
    (r"(?i)((?:ssid|network|pass|mdns|host ?name|dial)[^:=\r\n]*[:=] *)[^\r\n]*", r"\1example"),
    (r"(CONNECTED TO|ERROR ON) [^\r\n]*", r"\1 example"),
    (r"(?i)\b[0-9a-f]{1,2}([:-][0-9a-f]{1,2}){5}\b", "00:00:5E:00:53:01"),
    (r"(?i)[0-9a-f:]*::[0-9a-f:]+|\b[0-9a-f]{1,4}(:[0-9a-f]{1,4}){7}\b", "2001:db8::1"),
    (r"\b\d{1,3}(\.\d{1,3}){3}\b", "192.0.2.1"),
    (r"\d{7,}", "0000000"),
)


async def describe_modem(bench: Bench, baud: int) -> str | None:
    """Give the text of a model file, or None if the modem does not answer."""
    byte_time = BITS_PER_BYTE / baud

    async def ask(question: str) -> str:
        reply = await bench.say(f"AT{question}", _RESULT, SILENCE_S + RESULT_BYTES * byte_time)
        # I2's answer is an OK before the result, so the modem may not have finished.
        reply += await bench.listen(rb"(?!)", COMMAND_GAP_S + 2 * byte_time)
        return reply[:MAX_REPLY_BYTES].decode("latin-1").removeprefix(f"AT{question}\r")

    await ask("V1Q0")
    await ask("E0")  # on a line of its own, for modems that obey one command a line
    if _lines(await ask("")) is None:
        return None
    replies: dict[str, str] = {}
    while isinstance(family := setup.recognise({q: _lines(r) for q, r in replies.items()}), str):
        replies[family] = await ask(family)
    questions = _questions(family)
    for question in questions:
        if question not in replies:
            replies[question] = await ask(question)
    registers = {number: await ask(f"S{number}?") for number in _REGISTERS}
    return model_text(family, {question: replies[question] for question in questions}, registers)


def model_text(family: Family, replies: dict[str, str], registers: dict[int, str]) -> str:
    """Give a model file for these replies, with what is private left out."""
    lines = [
        "# What one modem answered to `teled check --report`.",
        f"version = {MODEL_VERSION}",
        f'base = "{"plain" if family.name in _NO_MODEL else family.name}"',
        "",
        "[replies]",
    ]
    # An unknown modem that speaks of a network may, like Zimodem, answer I3 with that one's name.
    may_be_a_fork = family is GENERIC and bool(_OF_A_NETWORK.search(replies.get("I", "")))
    for question, reply in replies.items():
        if question == "I3" and may_be_a_fork:
            reply = re.sub(r"(?<![^\r\n])(?!(OK|ERROR)[\r\n])[^\r\n]+", "example", reply)
        elif family.network or family is GENERIC:
            reply = _without_private(reply)
        # A JSON string in ASCII is a TOML string too.
        lines.append(f"{json.dumps(question)} = {json.dumps(reply[:MAX_REPLY_BYTES])}")
    lines += ["", "[registers]"]
    for number, reply in registers.items():
        value = re.fullmatch(r"\d{1,3}", " ".join(_lines(reply) or ()), re.A)
        if value and int(value[0]) < 256:
            lines.append(f"S{number} = {int(value[0])}")
        elif reply.split() == ["ERROR"]:
            lines.append(f"S{number} = false")
    return "\n".join(lines) + "\n"


def _without_private(reply: str) -> str:
    for pattern, stand_in in _PRIVATE:
        reply = re.sub(pattern, stand_in, reply)
    return reply


def _questions(family: Family) -> tuple[str, ...]:
    if family.network:
        return ("I", "+GMM")  # Zimodem answers I2 and I3 with its address and its network's name
    if family is GENERIC:
        return ("I", "I3", "+GMM")
    return _IDENTITY + (_ABILITIES if family.data_mode else ())


def _lines(reply: str) -> list[str] | None:
    """Give a reply's information, or None if it did not end in OK."""
    lines = [line.strip() for line in re.split("[\r\n]", reply) if line.strip()]
    return lines[:-1] if lines[-1:] == ["OK"] else None
