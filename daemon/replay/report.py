"""Verdicts as text for people, as JSON for scripts and as JUnit XML for CI."""

from collections import Counter
from collections.abc import Sequence
from textwrap import indent
from xml.etree import ElementTree

from msgspec import json, structs

from teled.daemon.replay.verify.findings import Difference, Verdict, counted, printable

_JUNIT_TAGS = {"differs": "failure", "unreadable": "error"}


def describe(verdict: Verdict) -> str:
    """A line for the file, and a paragraph for each difference."""
    path = printable(str(verdict.path))
    lines = [f"{verdict.outcome:<10} {path}: {_headline(verdict)}"]
    lines += [_paragraph(path, difference) for difference in verdict.differences]
    return "\n".join(lines)


def _headline(verdict: Verdict) -> str:
    if verdict.mode is None:
        return "; ".join(verdict.notes)
    counts = [counted(verdict.games, "game"), counted(verdict.moves, "move")]
    if verdict.mode != "pgn":
        counts.append(f"{counted(verdict.chat, 'character')} of chat")
    exact = " (exact)" if verdict.mode == "exact" else ""
    return "; ".join([", ".join(counts) + exact, *verdict.notes])


def _paragraph(path: str, difference: Difference) -> str:
    time = "" if difference.time is None else f" {difference.time:.3f} s into the call"
    lines = [
        f"{path}:{difference.line}:{time}",
        f"  expected  {difference.expected}",
        f"  came      {difference.came}",
    ]
    if difference.board:
        lines += ["", indent(difference.board.rstrip("\n"), "  ")]
    return "\n".join(["", *lines, ""])


def summarise(verdicts: Sequence[Verdict]) -> str:
    outcomes = Counter(verdict.outcome for verdict in verdicts)
    moves = counted(sum(verdict.moves for verdict in verdicts), "move")
    seconds = sum(verdict.seconds for verdict in verdicts)
    return (
        f"{counted(len(verdicts), 'file')}: {outcomes['ok']} ok, {outcomes['differs']} different,"
        f" {outcomes['unreadable']} unreadable; {moves} in {seconds:.2f} s"
    )


def as_json(verdict: Verdict) -> str:
    return json.encode(structs.asdict(verdict) | {"path": printable(str(verdict.path))}).decode()


def as_junit(verdicts: Sequence[Verdict]) -> bytes:
    outcomes = Counter(verdict.outcome for verdict in verdicts)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="teled replay",
        tests=str(len(verdicts)),
        failures=str(outcomes["differs"]),
        errors=str(outcomes["unreadable"]),
        time=f"{sum(verdict.seconds for verdict in verdicts):.3f}",
    )
    for verdict in verdicts:
        case = ElementTree.SubElement(
            suite,
            "testcase",
            classname=f"replay.{verdict.mode or 'unreadable'}",
            name=printable(str(verdict.path)),
            time=f"{verdict.seconds:.3f}",
        )
        if tag := _JUNIT_TAGS.get(verdict.outcome):
            ElementTree.SubElement(case, tag, message=_cause(verdict)).text = describe(verdict)
        elif verdict.notes:
            ElementTree.SubElement(case, "system-out").text = "\n".join(verdict.notes)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _cause(verdict: Verdict) -> str:
    if not verdict.differences:
        return _headline(verdict)
    first = verdict.differences[0]
    return f"line {first.line}: expected {first.expected}; came {first.came}"
