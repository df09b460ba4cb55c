"""docs/emulated-modems.md agrees with the models and the code."""

import re
from pathlib import Path
from typing import get_args

from teled.emulator.exchange import Exchange
from teled.emulator.models import MODEL_NAMES
from teled.emulator.models.file import parse_model
from teled.emulator.models.schema import Event, Feature, Model, Syntax
from teled.emulator.personality import PERSONALITIES
from tests.emulator.virtual import ask

PAGE = (Path(__file__).parents[2] / "docs" / "emulated-modems.md").read_text()


def table(heading):
    """Each name in a table's first column, with its second column."""
    rows = re.search(rf"^\| {re.escape(heading)} \|.*\n.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE)[1]
    cells = (row.split("|") for row in rows.splitlines())
    return {name: row[2].strip() for row in cells for name in re.findall("`(.+?)`", row[1])}


def test_the_tables_name_all_that_there_is():
    assert tuple(table("Model")) == MODEL_NAMES
    assert table("Personality").keys() == PERSONALITIES.keys()
    assert table("Feature").keys() == set(get_args(Feature))
    assert table("Event").keys() == set(get_args(Event))
    assert table("In `[syntax]`").keys() == set(Syntax.__struct_fields__)
    assert {key.strip("[]") for key in table("Key")} == {
        "version",
        "base",
        *Model.__struct_fields__,
    }


def test_the_example_model():
    exchange = Exchange()
    modem = exchange.add("1", model=parse_model(re.search("```toml([^`]*)", PAGE)[1].encode()))
    assert b"Desk modem" in ask(modem, "ATI3")
    ask(modem, "ATD1"), exchange.advance(10)
    assert modem.read() == b"\r\nENGAGED\r\n"
