"""Folders as 0.1.0 and 0.2.0 left them: the frozen samples, and ones written from a few words."""

import json
import shutil
import zlib
from base64 import b64encode
from pathlib import Path

from teled.daemon.table.view import view

RELEASED = Path(__file__).parents[1] / "service" / "released"
GAME_ID = "ab" * 8

_FIELDS = {
    "moved": ("move", "left_ms"),
    "resigned": ("side",),
    "timed_out": ("side",),
    "offered": ("asker", "kind"),
    "consented": ("asker",),
    "declined": ("asker", "kind", "ply"),
    "drawn": ("asker",),
    "taken_back": ("asker", "ply"),
    "clock_stopped": ("left_ms",),
}


def sample(version, path):
    return Path(shutil.copytree(RELEASED / version, path))


def journal(peer, entries, first="home", game_id=GAME_ID, peer_name="Away", **opening):
    """`entries` is such as "K10, offered home draw". A word in capitals is a move."""
    terms = {"game": "pente", "rules": 1, "options": {"tournament": False}, "position": ""}
    about = {"first": first, "peer": {"id": peer, "name": peer_name}, "name": "Home"}
    listed = [{"type": "opening", "id": game_id, **terms, **about, "started": "1987", **opening}]
    for entry in filter(None, f"agreed, {entries}".split(", ")):
        kind, *values = ("moved " * entry[0].isupper() + entry).split()
        values = [int(each) if each.isdecimal() else each for each in values]
        listed.append({"type": kind, **dict(zip(_FIELDS.get(kind, ()), values, strict=False))})
    lines, crc = ['{"format":"teled-journal","version":2}'], 0
    for text in map(json.dumps, listed):
        crc = zlib.crc32(text.encode(), crc)
        lines.append(f'{{"entry":{text},"crc":{crc}}}')
    return "\n".join([*lines, ""]).encode()


def write_folder(path, key, *journals):
    (path / "games").mkdir(parents=True)
    stored = {"format": "teled-station", "version": 1, "private_key": b64encode(key).decode()}
    (path / "station.json").write_text(json.dumps(stored))
    for serial, data in enumerate(journals, 1):
        (path / "games" / f"{serial:06}-00-00.jsonl").write_bytes(data)
    return path


def games_of(store):
    owner = store.users.owner().id
    return [view(table, table.seat_of(owner), 0) for table in store.games.every()]


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*.json*")}
