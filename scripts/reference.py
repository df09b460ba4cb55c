#!/usr/bin/env python3
"""Write the manual's reference tables from the definitions: python scripts/reference.py

Each table stands between `<!-- NAME -->` and `<!-- end -->`. A test fails if one is out of date.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import get_args, get_origin

from msgspec import structs

from teled.daemon.api import errors, methods, schema
from teled.daemon.client.stubs import Stubs
from teled.wire import messages

DOCS = Path(__file__).resolve().parents[1] / "docs"


def summary(kind: type) -> str:
    return " ".join((inspect.getdoc(kind) or "").split())


def fields(kind: type) -> str:
    """A field that may be left out is in brackets."""
    named = [each for each in structs.fields(kind) if each.name != "seq"]
    return " ".join(
        f"`{each.encode_name}`" if each.required else f"[`{each.encode_name}`]" for each in named
    )


def type_name(kind: object) -> str:
    if isinstance(kind, UnionType):
        return " or ".join(map(type_name, get_args(kind)))
    if get_origin(kind) is list:
        return f"[{type_name(get_args(kind)[0])}]"
    plain = {None: "null", NoneType: "null", schema.Empty: "{}", str: "text", float: "number"}
    return plain.get(kind) or kind.__name__


def method_rows() -> Iterator[Iterable[str]]:
    yield "Method", "Python", "Parameters", "Result", "Does"
    python = {stub.kind: name for name, stub in vars(Stubs).items() if not name.startswith("_")}
    for tag, kind in sorted(methods.METHODS.items()):
        result = type_name(methods.RESULTS[kind])
        yield f"`{tag}`", python.get(kind, ""), fields(kind), result, summary(kind)


def event_rows() -> Iterator[Iterable[str]]:
    yield "`type`", "Fields", "When"
    for kind in get_args(schema.AnyEvent):
        yield f"`{kind.__struct_config__.tag}`", fields(kind), summary(kind)


def result_rows() -> Iterator[Iterable[str]]:
    yield "Type", "Fields", "Is"
    described_by_hand = (schema.Status, schema.Game)
    kinds = {inner for kind in methods.RESULTS.values() for inner in (kind, *get_args(kind))}
    for kind in sorted(kinds - {*described_by_hand, schema.Empty}, key=str):
        if hasattr(kind, "__struct_fields__"):
            names = " ".join(f"`{each.encode_name}`" for each in structs.fields(kind))
            yield kind.__name__, names, summary(kind)


def error_rows() -> Iterator[Iterable[str]]:
    yield "Name", "Means"
    yield from ((f"`{name}`", meaning) for name, meaning in errors.ERRORS.items())


def message_rows() -> Iterator[Iterable[str]]:
    yield "Tag", "Message", "Fields", "Says"
    for kind, forms in messages.LAYOUTS.items():
        named = zip(kind.__struct_fields__, forms, strict=True)
        layout = ", ".join(f"{name}:{form}" for name, form in named)
        yield f"{messages.TAGS[kind]:02x}", kind.__name__, layout, summary(kind)


TABLES: dict[str, Callable[[], Iterator[Iterable[str]]]] = {
    "methods": method_rows,
    "events": event_rows,
    "results": result_rows,
    "errors": error_rows,
    "messages": message_rows,
}


def table(name: str) -> str:
    heading, *rows = (list(row) for row in TABLES[name]())
    first, *rest = (f"| {' | '.join(row)} |\n" for row in (heading, *rows))
    return "".join((first, "|---" * len(heading) + "|\n", *rest))


def up_to_date(page: str) -> str:
    return re.sub(
        r"<!-- (\w+) -->\n.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n{table(found[1])}<!-- end -->",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(up_to_date(path.read_text("utf-8")), "utf-8")
