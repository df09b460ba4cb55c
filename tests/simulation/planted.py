"""Bugs to plant, which show that the simulation can fail."""

from unittest.mock import patch

from teled.daemon.hall.tables import Tables
from teled.daemon.seats.peer.chat import ChatStreams
from teled.daemon.seats.peer.copies import CopySide
from teled.daemon.seats.peer.referee import RefereeSide
from teled.daemon.store.database import StorageFailed
from teled.daemon.table import actions


def unsaved_move():
    """A move stands although the disk refused it."""
    update = Tables.update

    def careless(tables, before, after, **options):
        try:
            return update(tables, before, after, **options)
        except StorageFailed:
            return tables._show(before, after)

    return patch.object(Tables, "update", careless)


def nothing_repeated():
    """A new call repeats the moves that the last one lost, and no resignation or offer."""
    resume, send = CopySide.resume, CopySide._send

    def send_moves(copies, table, proposal, **options):
        if proposal.fact.kind == "move":
            send(copies, table, proposal, **options)

    def forgetful(copies, table):
        with patch.object(CopySide, "_send", send_moves):
            resume(copies, table)

    return patch.object(CopySide, "resume", forgetful)


def forgotten_start():
    """A game whose start the other station never heard is not sent again."""
    return patch.object(RefereeSide, "offer_the_rest", lambda referee: None)


def stale_proposal():
    """When a proposal crosses a move or a take-back, the referee takes it all the same."""
    return patch.object(actions, "is_stale", lambda state, proposal: False)


def lost_keystroke():
    """Chat loses a byte wherever a frame has more than a few."""
    reading = ChatStreams.reading
    return patch.object(
        ChatStreams, "reading", lambda chat, data: reading(chat, data[:8] + data[9:])
    )


BUGS = {
    bug.__name__.replace("_", "-"): bug
    for bug in (unsaved_move, nothing_repeated, forgotten_start, stale_proposal, lost_keystroke)
}
