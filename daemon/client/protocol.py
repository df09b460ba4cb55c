"""A client's side of the socket protocol, shared by both forms of client. No I/O."""

from collections import deque
from collections.abc import Mapping
from typing import Any, get_args

import msgspec

from teled.daemon.api.errors import FAULTS, ApiError
from teled.daemon.api.methods import MAX_REQUEST_BYTES, RESULTS, Method
from teled.daemon.api.schema import AnyEvent
from teled.daemon.client.discovery import Disconnected

READ_BYTES = 64 << 10
MAX_LINE_BYTES = 64 << 20
MAX_UNREAD_BYTES = 16 << 20  # of events that arrived during calls and were never asked for

_EVENTS = {kind.__struct_config__.tag: kind for kind in get_args(AnyEvent)}
_FAULT_NAMES = {code: name for name, code in FAULTS.items()}


class _ErrorObject(msgspec.Struct):
    code: int
    message: str
    data: Any = None

    def exception(self) -> ApiError:
        name = self.data.get("name") if isinstance(self.data, dict) else None
        return ApiError(name or _FAULT_NAMES.get(self.code, "internal_error"), self.message)


class _Incoming(msgspec.Struct):
    id: int | None = None
    result: Any = None
    error: _ErrorObject | None = None
    method: str | None = None
    params: dict[str, Any] = {}


class ClientProtocol:
    """Numbers requests, and sorts what arrives into replies and events."""

    def __init__(self) -> None:
        self.subscribed = False
        self._last_id = 0
        self._replies: dict[int, _Incoming | None] = {}  # None until it comes
        self._events: deque[tuple[int, dict[str, Any]]] = deque()  # (bytes, event)
        self._unread = 0
        self._overflowed = False
        self._partial = bytearray()
        self._parse_error: str | None = None  # reported if the connection ends with no reason
        self._ended: str | None = None

    def ask(self, name: str, params: Mapping[str, object] | None) -> tuple[int, bytes]:
        """A request's id and its line. Whoever asks must `forget` the id in the end."""
        self._last_id += 1
        request = {"jsonrpc": "2.0", "id": self._last_id, "method": name, "params": params or {}}
        try:
            line = msgspec.json.encode(request)
        except UnicodeEncodeError:
            raise ApiError("invalid_params", "the text is not valid Unicode") from None
        if len(line) > MAX_REQUEST_BYTES:  # the daemon's own refusal would have no id
            raise ApiError("too_large", "a request may be 1 MiB at most")
        self._replies[self._last_id] = None
        return self._last_id, line + b"\n"

    def forget(self, id: int) -> None:
        del self._replies[id]

    def answered(self, id: int) -> bool:
        return self._replies[id] is not None

    def result(self, id: int, name: str) -> Any:
        reply = self._replies[id]
        assert reply is not None
        if reply.error is not None:
            raise reply.error.exception()
        self.subscribed |= name == "events.subscribe"
        return reply.result

    def has_event(self) -> bool:
        return self._overflowed or bool(self._events)

    def event(self) -> dict[str, Any]:
        if self._overflowed:
            self._overflowed = False
            raise ApiError("events_lost", "too many events were left unread")
        size, event = self._events.popleft()
        self._unread -= size
        return event

    def end(self, reason: str) -> None:
        self._ended = self._ended or reason

    def check(self) -> None:
        """Raise Disconnected if nothing more will arrive."""
        if self._ended is not None:
            raise Disconnected(self._ended)

    def feed(self, data: bytes) -> None:
        """Take bytes from the socket; none means that it has closed."""
        if not data:
            self.end(self._parse_error or "the daemon closed the connection")
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._receive(bytes(self._partial) + end)
            self._partial.clear()
        self._partial += rest
        if len(self._partial) > MAX_LINE_BYTES:
            self.end("the socket sent an endless line; is it a daemon's?")

    def _receive(self, line: bytes) -> None:
        try:
            message = msgspec.json.decode(line, type=_Incoming)
        except (ValueError, msgspec.DecodeError, RecursionError):
            # A daemon that drops a client may cut a reply short; the reason comes next.
            self._parse_error = "the socket does not speak JSON-RPC; is it a daemon's?"
            return
        if message.method == "event":
            self._events.append((len(line), message.params))
            self._unread += len(line)
            while self._unread > MAX_UNREAD_BYTES:
                self._unread -= self._events.popleft()[0]
                self._overflowed = True
        elif message.id is not None:
            if message.id in self._replies:
                self._replies[message.id] = message
        elif message.error is not None:
            # An error with no id could answer any request, so all of them fail.
            self.end(message.error.message)


def name_and_params(method: Method) -> tuple[str, dict[str, object]]:
    """A method's name and parameters."""
    params: dict[str, object] = msgspec.to_builtins(method)
    return str(params.pop("do")), params


def typed_result(method: Method, result: object) -> Any:
    return _convert(result, RESULTS[type(method)])


def typed_event(event: dict[str, Any]) -> AnyEvent | None:
    """None if this version does not know the event."""
    kind = _EVENTS.get(str(event.get("type")))
    typed: AnyEvent | None = kind and _convert(event, kind)
    return typed


def _convert(value: object, kind: Any) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise Disconnected(f"the socket's answer is not a daemon's: {error}") from None
