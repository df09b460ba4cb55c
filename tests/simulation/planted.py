"""Bugs to plant, which show that the simulation can fail."""

from contextlib import suppress
from unittest.mock import patch

from teled.daemon.core.session import translate
from teled.daemon.core.session.chat import ChatReader
from teled.daemon.core.session.proposals import Proposals
from teled.daemon.service.storage.archive import Archive
from teled.daemon.table.current import CurrentGame, StorageFailed
from teled.daemon.table.facts import Moved
from teled.wire.messages import Move


def unsaved_move():
    """A move stands although the disk refused it."""
    save = CurrentGame._save

    def careless(game, change):
        moved = isinstance(getattr(change, "entry", None), Moved)
        with suppress(*[StorageFailed] * moved):
            save(game, change)

    return patch.object(CurrentGame, "_save", careless)


def nothing_repeated():
    """A new call does not repeat a resignation that the last one lost."""
    repeats = translate.repeats

    def only_moves(*arguments):
        return [message for message in repeats(*arguments) if isinstance(message, Move)]

    return patch.object(translate, "repeats", only_moves)


def forgotten_proposal():
    """A start that the peer agreed to, unheard, is not looked for."""
    latest = Archive.latest
    return patch.object(Archive, "latest", lambda archive, peer: (latest(archive, peer)[0], None))


def both_give_way():
    """When two starts cross, each end takes the other's."""
    consider = Proposals._consider

    def polite(proposals, new_id, start):
        if proposals._pending:
            proposals._withdraw("game_in_progress", "crossed")
        return consider(proposals, new_id, start)

    return patch.object(Proposals, "_consider", polite)


def lost_keystroke():
    """Chat loses a byte wherever a frame has more than a few."""
    read = ChatReader.read
    return patch.object(ChatReader, "read", lambda reader, data: read(reader, data[:8] + data[9:]))


BUGS = {
    bug.__name__.replace("_", "-"): bug
    for bug in (unsaved_move, nothing_repeated, forgotten_proposal, both_give_way, lost_keystroke)
}
