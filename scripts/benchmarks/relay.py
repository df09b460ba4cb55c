"""The least that a hall could do: pass each message to a partner, once the disk has it."""

import os
import sys
from contextlib import suppress

import trio


async def relay(port: int, log: int) -> None:
    """A caller's first message is the name of its table."""
    tables: dict[bytes, list[trio.SocketStream]] = {}

    async def serve(stream: trio.SocketStream) -> None:
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            table = tables.setdefault(bytes(await stream.receive_some()), [])
            table.append(stream)
            await stream.send_all(b"seated")
            async for message in stream:
                os.write(log, message)
                os.fsync(log)
                await table[table[0] is stream].send_all(message)

    listeners = await trio.open_tcp_listeners(port, host="127.0.0.1")
    print("ready", flush=True)
    await trio.serve_listeners(serve, listeners)


if __name__ == "__main__":
    trio.run(relay, int(sys.argv[1]), os.open(sys.argv[2], os.O_WRONLY | os.O_CREAT))
