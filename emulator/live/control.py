"""The control socket: JSON-RPC 2.0, one object a line, to break lines and look at modems."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
import trio

from teled.emulator.live.methods import METHODS
from teled.emulator.live.modem import LiveModem

REQUEST_BYTES = 1024 * 1024
CLIENTS = 256
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
REFUSED = -32000


class _Request(msgspec.Struct):
    method: str
    params: Any = None
    id: str | int | float | msgspec.UnsetType | None = msgspec.UNSET


class RequestError(Exception):
    def __init__(self, code: int, message: str, name: str | None = None) -> None:
        self.error = {"code": code, "message": message} | ({"data": {"name": name}} if name else {})

    def reply(self, request_id: object = None) -> dict[str, object]:
        return {"jsonrpc": "2.0", "id": request_id, "error": self.error}


class Control:
    def __init__(self, modems: Mapping[str, LiveModem]) -> None:
        self._modems = modems
        self._clients = 0

    async def serve(self, stream: trio.SocketStream) -> None:
        self._clients += 1
        try:
            with suppress(trio.BrokenResourceError):
                try:
                    await self._converse(stream)
                except RequestError as error:
                    await _send(stream, error.reply())
        finally:
            self._clients -= 1

    async def _converse(self, stream: trio.SocketStream) -> None:
        if self._clients > CLIENTS:
            raise RequestError(REFUSED, f"there are already {CLIENTS} clients", "too_large")
        rest = b""
        async for data in stream:
            *lines, rest = (rest + data).split(b"\n")
            for line in lines:
                await self._answer_line(stream, line)
            if len(rest) > REQUEST_BYTES:
                raise RequestError(REFUSED, "a request may be 1 MiB at most", "too_large")
        await self._answer_line(stream, rest)

    async def _answer_line(self, stream: trio.SocketStream, line: bytes) -> None:
        if not line.strip():
            return
        try:
            request = msgspec.json.decode(line)
        except (ValueError, RecursionError):
            await _send(stream, RequestError(PARSE_ERROR, "the line is not JSON").reply())
            return
        if not (isinstance(request, list) and request):
            await _send(stream, self._answer(request))
            return
        # Each reply of a batch is sent as it is made, so a long one needs no more memory.
        separator = b"["
        for reply in filter(None, map(self._answer, request)):
            await stream.send_all(separator + msgspec.json.encode(reply))
            separator = b","
        if separator != b"[":
            await stream.send_all(b"]\n")

    def _answer(self, given: object) -> dict[str, object] | None:
        try:
            request = msgspec.convert(given, _Request)
        except msgspec.ValidationError as error:
            return RequestError(INVALID_REQUEST, f"this is not a request: {error}").reply()
        try:
            result = self._call(request.method, request.params)
            reply = {"jsonrpc": "2.0", "id": request.id, "result": result}
        except RequestError as error:
            reply = error.reply(request.id)
        return None if request.id is msgspec.UNSET else reply

    def _call(self, name: str, params: Any) -> object:
        if name not in METHODS:
            message = f"there is no method {name!r}: choose from {', '.join(METHODS)}"
            raise RequestError(NO_SUCH_METHOD, message)
        method = METHODS[name]
        params = {} if params in (None, []) else params
        if not isinstance(params, dict):
            raise RequestError(INVALID_PARAMS, "params must be an object")
        if missing := [param for param in method.required if param not in params]:
            raise RequestError(INVALID_PARAMS, f'{name} needs "{missing[0]}" in its params')
        known = [*method.required, *method.optional]
        if unknown := [param for param in params if param not in known]:
            message = f"{name} has no param {unknown[0]!r}: it takes {', '.join(known) or 'none'}"
            raise RequestError(INVALID_PARAMS, message)
        target = self._modem(str(params.pop("number"))) if "number" in params else self._modems
        try:
            return method.run(target, **params)
        except ValueError as error:
            raise RequestError(INVALID_PARAMS, str(error)) from None
        except OSError as error:
            raise RequestError(REFUSED, f"{name}: {error}", "modem_error") from None

    def _modem(self, number: str) -> LiveModem:
        if number not in self._modems:
            message = f"there is no modem {number!r}: choose from {', '.join(self._modems)}"
            raise RequestError(REFUSED, message, "bad_number")
        return self._modems[number]


async def _send(stream: trio.SocketStream, reply: object) -> None:
    if reply:
        await stream.send_all(msgspec.json.encode(reply) + b"\n")
