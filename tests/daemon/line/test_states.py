"""The table of a call's states, and its picture in the docs."""

from collections import defaultdict
from pathlib import Path

import pytest

from teled.daemon.api.schema import Status
from teled.daemon.line.states import (
    FROM_ANY_STATE,
    TRANSITIONS,
    CallState,
    Trigger,
    transition,
)

PAGE = Path(__file__).parents[3] / "docs" / "architecture.md"


def diagram():
    """The table in Mermaid's notation."""
    lines = ["stateDiagram-v2", "    any : any state"]
    lines += [
        f"    {state.value} : {state.value} ({state.public_name})"
        for state in CallState
        if state.public_name != state.value
    ]
    rows = [("any", FROM_ANY_STATE), *((state.value, row) for state, row in TRANSITIONS.items())]
    for name, row in rows:
        arrows = defaultdict(list)
        for trigger, after in row.items():
            arrows[after.value].append(trigger.value)
        lines += [
            f"    {name} --> {to} : {', '.join(by)}" for to, by in arrows.items() if to != name
        ]
    return "\n".join(lines)


def test_the_docs_draw_the_table():
    assert f"```mermaid\n{diagram()}\n```" in PAGE.read_text(), f"put this there:\n{diagram()}"


@pytest.mark.parametrize("state", CallState)
def test_the_line_can_come_free_from_every_state(state):
    reached = {state}
    for _ in CallState:
        reached |= {after for each in reached for after in TRANSITIONS[each].values()}
    assert CallState.IDLE in reached
    assert state.public_name in Status.__doc__


def test_a_trigger_that_the_table_lacks_is_a_bug():
    with pytest.raises(AssertionError, match="AGREE cannot happen in the state IDLE"):
        transition(CallState.IDLE, Trigger.AGREE)
