"""Bugs to plant, which show that the simulation can fail."""

from contextlib import suppress
from unittest.mock import patch

from teled.daemon.core.game.current import CurrentGame, StorageFailed
from teled.daemon.core.game.facts import Moved
from teled.daemon.core.session import sync
from teled.daemon.core.session.chat import ChatReader
from teled.daemon.core.session.proposals import Starts
from teled.daemon.service.storage.archive import Archive


def unsaved_move():
    """A move stands although the disk refused it."""
    save = CurrentGame.save

    def careless(table, match, entry):
        if not isinstance(entry, Moved):
            return save(table, match, entry)
        with suppress(StorageFailed):
            return save(table, match, entry)
        return match.apply(entry)

    return patch.object(CurrentGame, "save", careless)


def nothing_repeated():
    """A new call does not repeat a resignation that the last one lost."""
    return patch.object(sync, "_REPEATS", {})


def forgotten_proposal():
    """A start that the peer agreed to, unheard, is not looked for."""
    latest = Archive.latest
    return patch.object(Archive, "latest", lambda archive, peer: (latest(archive, peer)[0], None))


def both_give_way():
    """When two starts cross, each end takes the other's."""
    consider = Starts._consider

    def polite(starts, new_id, start):
        if starts._proposal:
            starts._withdraw("game_in_progress", "crossed")
        return consider(starts, new_id, start)

    return patch.object(Starts, "_consider", polite)


def lost_keystroke():
    """Chat loses a byte wherever a frame has more than a few."""
    read = ChatReader.read
    return patch.object(ChatReader, "read", lambda reader, data: read(reader, data[:8] + data[9:]))


BUGS = {
    bug.__name__.replace("_", "-"): bug
    for bug in (unsaved_move, nothing_repeated, forgotten_proposal, both_give_way, lost_keystroke)
}
