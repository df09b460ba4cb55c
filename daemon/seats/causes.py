"""Says why the hall ended a call, and who is to blame for the end of one."""

from teled.daemon.hall.admission import FULL
from teled.daemon.hall.hall import Cause
from teled.daemon.line.endings import Ending, kept_out
from teled.wire.messages import Parting

_CAUSES: dict[str, Cause] = {
    "peer_hangup": "caller",
    "call_limit": "caller",
    "blocked": "host",
    "hangup": "host",
    "shutdown": "host",
}


def cause_of(ending: Ending) -> Cause:
    return _CAUSES.get(ending.reason, "line")


def turned_away(why: str) -> Ending:
    ending = kept_out(why)
    return Ending("busy", ending.message, Parting.FULL) if why == FULL else ending
