"""The control socket: JSON-RPC 2.0, one object a line, to break lines and look at modems."""

import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import trio

from teled.emulator.live.modem import LiveModem

REQUEST_BYTES = 1024 * 1024
CLIENTS = 256
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
REFUSED = -32000


def _noise(modem: LiveModem, /, ber: float) -> None:
    modem.set_faults(ber=ber)


# Each takes `number` as well, and returns the modem's state.
METHODS: dict[str, Callable[..., object]] = {
    "line.drop": LiveModem.drop_carrier,
    "line.gap": LiveModem.interrupt_carrier,
    "line.noise": _noise,
    "line.faults": LiveModem.set_faults,
    "modem.unplug": LiveModem.unplug,
    "modem.plug": LiveModem.plug,
    "modem.state": LiveModem.state,
}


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
                await _send(stream, self._answer_line(line))
            if len(rest) > REQUEST_BYTES:
                raise RequestError(REFUSED, "a request may be 1 MiB at most", "too_large")
        await _send(stream, self._answer_line(rest))

    def _answer_line(self, line: bytes) -> object:
        if not line.strip():
            return None
        try:
            request = json.loads(line)
        except (ValueError, RecursionError):
            return RequestError(PARSE_ERROR, "the line is not JSON").reply()
        if isinstance(request, list) and request:
            return [reply for one in request if (reply := self._answer(one))]
        return self._answer(request)

    def _answer(self, request: Any) -> dict[str, object] | None:
        if not (
            isinstance(request, dict)
            and isinstance(request.get("method"), str)
            and isinstance(request.get("id"), str | int | float | None)
        ):
            return RequestError(INVALID_REQUEST, "a request is an object with a method").reply()
        try:
            result = self._call(request["method"], request.get("params", {}))
            reply = {"jsonrpc": "2.0", "id": request.get("id"), "result": result}
        except RequestError as error:
            reply = error.reply(request.get("id"))
        return reply if "id" in request else None

    def _call(self, method: str, params: Any) -> object:
        if method not in METHODS:
            message = f"there is no method {method!r}: choose from {', '.join(METHODS)}"
            raise RequestError(NO_SUCH_METHOD, message)
        if not isinstance(params, dict) or "number" not in params:
            raise RequestError(INVALID_PARAMS, 'params must be an object with a "number"')
        number = str(params.pop("number"))
        if number not in self._modems:
            message = f"there is no modem {number!r}: choose from {', '.join(self._modems)}"
            raise RequestError(REFUSED, message, "bad_number")
        modem = self._modems[number]
        try:
            inspect.signature(METHODS[method]).bind(modem, **params)
        except TypeError as error:
            raise RequestError(INVALID_PARAMS, f"{method}: {error}") from None
        try:
            METHODS[method](modem, **params)
        except ValueError as error:
            raise RequestError(INVALID_PARAMS, str(error)) from None
        except OSError as error:
            raise RequestError(REFUSED, f"{method}: {error}", "modem_error") from None
        return modem.state()


async def _send(stream: trio.SocketStream, reply: object) -> None:
    if reply:
        await stream.send_all(json.dumps(reply).encode() + b"\n")
