"""The order and timing of queued output, on virtual time."""

import pytest
import trio

from teled.daemon.line.io import SetBaud, SetDtr, Write
from teled.daemon.service.ports.write_queue import MAX_QUEUED_OUTPUTS, WriteQueue


class Slow:
    """A connection that takes one byte at once, and 10 ms for each of the rest."""

    def __init__(self):
        self.done = []

    def write_now(self, data):
        self.done.append(data[:1])
        return data[1:]

    async def write(self, rest):
        await trio.sleep(0.01 * len(rest))
        self.done.append(rest)

    async def set_dtr(self, high):
        self.done.append((high, pytest.approx(trio.current_time())))


async def test_a_pulse_behind_slow_output_keeps_its_length(autojump_clock, nursery):
    queue = WriteQueue("port", connection := Slow())
    nursery.start_soon(queue.run)
    queue.put(Write(bytes(101)))
    queue.put(SetDtr(False))
    await trio.sleep(0.15)
    queue.put(SetDtr(True))
    await trio.sleep(5)
    queue.finish()
    assert connection.done[2:] == [(False, 1), (True, 1.15)]


@pytest.mark.parametrize(("last", "sent"), [(b"bye", b"hibye"), (b"b" * 999, b"hib")])
async def test_the_last_output_gets_a_moment_after_cancellation(autojump_clock, last, sent):
    queue = WriteQueue("port", connection := Slow())
    async with trio.open_nursery() as nursery:
        nursery.start_soon(queue.run)
        queue.put(Write(b"hi"))
        queue.put(Write(last))
        nursery.cancel_scope.cancel()
        queue.finish()
    assert b"".join(connection.done) == sent
    assert trio.current_time() < 0.5


async def test_outputs_without_bytes_are_bounded_too():
    queue = WriteQueue("port", Slow())
    for _ in range(MAX_QUEUED_OUTPUTS + 1):
        assert queue.failure is None
        queue.put(SetBaud(300))
    assert "takes no output" in str(queue.failure)
