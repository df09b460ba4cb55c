"""The states of a call, and the one table of what leads from each to the next.

A station has one call at a time, and it is always in one of these states. Something that happens
on the line or in the session is a `Trigger`. A trigger that the table does not list for a state
is a bug. docs/architecture.md draws this table.
"""

from enum import Enum


class CallState(Enum):
    NO_PORT = "no_port"  # the port will not open
    LISTENING = "listening"  # the port is a listener with no connection
    STARTING = "starting"  # the modem is being set up
    IDLE = "idle"
    RESETTING = "resetting"  # a hang-up has cut a modem command short
    PAUSED = "paused"  # between two redials
    SEEKING = "seeking"  # greeting on a direct connection, where nobody has replied yet
    RINGING = "ringing"
    DIALING = "dialing"
    REDIALING = "redialing"
    ANSWERING = "answering"
    GREETING = "greeting"  # there is a carrier or a reply, and the peer is being identified
    CONNECTED = "connected"
    LEAVING = "leaving"  # the session is saying goodbye
    HANGING_UP = "hanging_up"  # the session is over, and the line is being freed

    @property
    def public_name(self) -> str:
        """What `status` calls it."""
        return _PUBLIC_NAMES.get(self, self.value)

    @property
    def in_call(self) -> bool:
        """Whether it lies between a CallBegan and its CallEnded."""
        return self in _IN_CALL


class Trigger(Enum):
    PORT_LOST = "port lost"
    NO_CALLER = "no caller"
    SET_UP = "set up"
    READY = "ready"
    PAUSE = "ready to redial"
    SEEK = "seek"
    RING = "ring"
    DIAL = "dial"
    REDIAL = "redial"
    ANSWER = "answer"
    CONTACT = "carrier or reply"
    AGREE = "all agreed"
    LEAVE = "goodbye"
    RELEASE = "release"


S, T = CallState, Trigger

_PUBLIC_NAMES = {
    S.RESETTING: "hanging_up",
    S.PAUSED: "redialing",
    S.SEEKING: "waiting",
    S.GREETING: "waiting",
    S.LEAVING: "hanging_up",
}
_IN_CALL = {S.RINGING, S.DIALING, S.REDIALING, S.ANSWERING}
_IN_CALL |= {S.GREETING, S.CONNECTED, S.LEAVING, S.HANGING_UP}
_PICKING_UP = {T.CONTACT: S.GREETING, T.RELEASE: S.HANGING_UP}
_ON_HOOK = {T.READY: S.IDLE, T.PAUSE: S.PAUSED}
_FREE = {
    **_ON_HOOK,
    T.RING: S.RINGING,
    T.DIAL: S.DIALING,
    T.ANSWER: S.ANSWERING,
    T.CONTACT: S.GREETING,
    T.RELEASE: S.RESETTING,
}

FROM_ANY_STATE = {T.PORT_LOST: S.NO_PORT, T.NO_CALLER: S.LISTENING, T.SET_UP: S.STARTING}
TRANSITIONS: dict[CallState, dict[Trigger, CallState]] = {
    S.NO_PORT: {T.SEEK: S.SEEKING, T.READY: S.IDLE},
    S.LISTENING: {T.SEEK: S.SEEKING},
    S.STARTING: {**_ON_HOOK, T.SEEK: S.SEEKING},
    S.IDLE: {**_FREE, T.SEEK: S.SEEKING},
    S.RESETTING: _ON_HOOK,
    S.PAUSED: {**_FREE, T.REDIAL: S.REDIALING},
    S.SEEKING: {T.SEEK: S.SEEKING, T.READY: S.IDLE, T.CONTACT: S.GREETING},
    S.RINGING: {**_PICKING_UP, **_ON_HOOK, T.RING: S.RINGING, T.ANSWER: S.ANSWERING},
    S.DIALING: _PICKING_UP,
    S.REDIALING: _PICKING_UP,
    S.ANSWERING: _PICKING_UP,
    S.GREETING: {T.AGREE: S.CONNECTED, T.LEAVE: S.LEAVING, T.RELEASE: S.HANGING_UP},
    S.CONNECTED: {T.LEAVE: S.LEAVING, T.RELEASE: S.HANGING_UP},
    S.LEAVING: {T.RELEASE: S.HANGING_UP},
    S.HANGING_UP: {**_ON_HOOK, T.SEEK: S.SEEKING, T.RELEASE: S.HANGING_UP},
}


def transition(state: CallState, trigger: Trigger) -> CallState:
    if after := TRANSITIONS[state].get(trigger) or FROM_ANY_STATE.get(trigger):
        return after
    raise AssertionError(f"{trigger.name} cannot happen in the state {state.name}")
