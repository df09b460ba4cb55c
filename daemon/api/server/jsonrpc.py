"""JSON-RPC 2.0, one message a line: bytes to requests, and replies to bytes. No I/O."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

import msgspec
from msgspec import UNSET, UnsetType

from teled.daemon.api.errors import FAULTS, REFUSED, ApiError
from teled.daemon.api.methods import MAX_REQUEST_BYTES, METHODS, Method

MAX_BATCH = 10_000  # requests
# A megabyte of "[]," would become 20 MB of lists, so tokens are counted before decoding.
MAX_TOKENS = 100_000
MAX_MESSAGE_CHARS = 1000  # an error may quote its request

_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[,\[{]', re.DOTALL)
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")

Id: TypeAlias = str | int | float | None


@dataclass(frozen=True, slots=True)
class RpcRequest:
    """What to do, or why it cannot be done. Without an id it is a notification."""

    id: Id | UnsetType
    action: Method | ApiError


class Lines:
    """Cuts a stream into lines, leaving out blank ones.

    A line that passes the limit is given at once, unfinished, and the rest of it is skipped.
    """

    def __init__(self) -> None:
        self._partial = bytearray()
        self._skipping = False

    @property
    def held(self) -> int:
        """Bytes that wait for the end of their line."""
        return len(self._partial)

    def feed(self, data: bytes) -> list[bytes]:
        """The lines that `data` completes. Empty data ends the stream, and so the last line."""
        *ends, rest = (data or b"\n").split(b"\n")
        lines = []
        for end in ends:
            if not self._skipping:
                lines.append(self._take(end))
            self._skipping = False
        if not self._skipping:
            self._partial += rest
            if len(self._partial) > MAX_REQUEST_BYTES + len(BOM_UTF8 + b"\r"):
                lines.append(self._take(b""))
                self._skipping = True
        return [line for line in lines if len(line) > MAX_REQUEST_BYTES or line.strip()]

    def _take(self, end: bytes) -> bytes:
        line = bytes(self._partial) + end
        self._partial.clear()
        return line.removeprefix(BOM_UTF8).removesuffix(b"\r")


def parse(line: bytes) -> RpcRequest | list[RpcRequest]:
    """Read one request, or a batch of them. Whatever the bytes are, this does not raise."""
    if len(line) > MAX_REQUEST_BYTES:
        return _fault(None, "too_large", "a request may be 1 MiB at most")
    if len(line) > MAX_TOKENS and any(islice(_TOKEN.finditer(line), MAX_TOKENS, None)):
        return _fault(None, "too_large", f"a line may hold {MAX_TOKENS} JSON tokens at most")
    try:
        message = msgspec.json.decode(line)
    except UnicodeDecodeError:
        return _fault(None, "parse_error", "the request is not UTF-8")
    except RecursionError:
        return _fault(None, "parse_error", "the request is nested too deeply")
    except msgspec.DecodeError as error:
        # The decoder reports half a surrogate pair as input that was cut short.
        hint = " (or it has half a surrogate pair)" if _SURROGATE.search(line) else ""
        return _fault(None, "parse_error", f"expected one JSON object a line: {error}{hint}")
    if not isinstance(message, list):
        return _request(message)
    if not message:
        return _fault(None, "invalid_request", "the batch is empty")
    if len(message) > MAX_BATCH:
        return _fault(None, "too_large", f"a batch may hold {MAX_BATCH} requests at most")
    return [_request(member) for member in message]


def _request(message: object) -> RpcRequest:
    if not isinstance(message, dict):
        return _fault(None, "invalid_request", "a request must be a JSON object")
    id = message.get("id", UNSET)
    if isinstance(id, bool | list | dict):
        return _fault(None, "invalid_request", '"id" must be a string, a number or null')
    # Only a well-formed request is a notification, so these three are answered without an id.
    reply_id = None if id is UNSET else id
    name, params = message.get("method"), message.get("params")
    if message.get("jsonrpc") != "2.0":
        return _fault(reply_id, "invalid_request", 'a request must have "jsonrpc": "2.0"')
    if not isinstance(name, str):
        return _fault(reply_id, "invalid_request", 'a request must have a "method", as a string')
    if not isinstance(params, dict | list | None):
        return _fault(reply_id, "invalid_request", '"params" must be an object')
    return RpcRequest(id, _action(name, params or {}))


def _action(name: str, params: object) -> Method | ApiError:
    kind = METHODS.get(name)
    if kind is None:
        return ApiError("method_not_found", f"there is no method {name[:80]!r}; see rpc.discover")
    if not isinstance(params, dict):
        return ApiError("invalid_params", f"{name} takes its parameters by name, in an object")
    fields = kind.__struct_fields__
    for key in params:
        if key not in fields:
            takes = ", ".join(fields) or "none"
            return ApiError(
                "invalid_params", f"{name} has no parameter {key[:80]!r}; it takes {takes}"
            )
    try:
        return msgspec.convert(params, kind)
    except msgspec.ValidationError as error:
        return ApiError("invalid_params", f"{name}: {error}")


def _fault(id: Id, name: str, message: str) -> RpcRequest:
    return RpcRequest(id, ApiError(name, message))


def reply(id: Id, outcome: object) -> bytes:
    """A response object, without its newline. `outcome` is a result or an ApiError."""
    if not isinstance(outcome, ApiError):
        return msgspec.json.encode({"jsonrpc": "2.0", "id": id, "result": outcome})
    error = {
        "code": FAULTS.get(outcome.name, REFUSED),
        # A message may name a file whose name is not UTF-8.
        "message": outcome.message[:MAX_MESSAGE_CHARS].encode(errors="replace").decode(),
        "data": {"name": outcome.name},
    }
    return msgspec.json.encode({"jsonrpc": "2.0", "id": id, "error": error})


def notification(event: object) -> bytes:
    """An event as subscribers get it, without its newline."""
    return msgspec.json.encode({"jsonrpc": "2.0", "method": "event", "params": event})
