"""What `teled dump` shows of mended and short frames."""

import json
import re

from click.testing import CliRunner

from teled.daemon.api import methods, schema
from teled.daemon.cli.replay import dump
from tests.daemon.replay.taping import connected, taping

PASTE = "All work and no play. " * 300


def recorded(folder, baud, text, **faults):
    """The recording made by the end that is sent some text."""
    with taping(folder):
        world, home, away = connected(baud=baud, paced=True)
        world.run(25)
        world.set_faults(**faults)
        home.do(methods.SendChat(text))
        world.wait(lambda: "".join(each.text for each in away.heard(schema.ChatText)) == text)
        world.set_faults(**dict.fromkeys(faults, 0))
        home.do(methods.HangUp())
        world.reach("idle")
    return str(max((folder / "away").iterdir()))


def rows(path):
    *found, summary = map(
        json.loads, CliRunner().invoke(dump, ["--json", path]).stdout.splitlines()
    )
    return [(row["what"], row["text"]) for row in found if row["way"] == "in"], summary


def test_it_shows_what_was_mended_and_estimates_the_noise(tmp_path):
    path = recorded(tmp_path, 9600, PASTE, ber=1e-3)
    found, summary = rows(path)
    mended = [text.partition(", by ")[2] for what, text in found if what == "mended"]
    assert set(mended) == {"the frame's own parity", "the REPAIR before it"}
    assert summary["in"]["mended"] == len(mended)
    assert summary["in"]["chat"] == len(PASTE)
    assert 5e-4 < summary["bit_error_rate"] < 2e-3
    assert "were mended" in CliRunner().invoke(dump, [path]).stdout.splitlines()[-1]


def test_it_shows_a_short_frame_that_has_no_flag(tmp_path):
    found, summary = rows(recorded(tmp_path, 300, "k"))
    kind, text = found[found.index(("chat", '"k"')) - 1]
    assert kind == "frame"
    assert re.fullmatch(r"STREAM .* short", text)
    assert summary["in"]["damaged"] == 0
