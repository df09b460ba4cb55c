"""Says who is to blame for the end of a call."""

from teled.daemon.hall.hall import Cause
from teled.daemon.line.endings import Ending

_CAUSES: dict[str, Cause] = {
    "peer_hangup": "caller",
    "call_limit": "caller",
    "blocked": "host",
    "hangup": "host",
    "shutdown": "host",
}


def cause_of(ending: Ending) -> Cause:
    return _CAUSES.get(ending.reason, "line")
