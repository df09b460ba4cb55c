"""A computer on a serial device. The device is a pty of the test's own, with lines added."""

import os
import termios
from contextlib import contextmanager

import pytest
import trio

from teled.emulator.live import device
from teled.emulator.live.emulator import Emulator, EmulatorError
from teled.emulator.live.ioctls import server
from teled.emulator.live.ioctls.intercept import intercept
from teled.emulator.live.ioctls.uart import HANDLERS
from tests.daemon.service.ports.rigs import Pty
from tests.emulator.live import EVERY_BYTE, Client, becomes, connect, exchange
from tests.emulator.virtual import NO_CARRIER, OK
from tests.support.processes import eventually

SET_LINES = termios.TIOCMBIS, termios.TIOCMBIC


@pytest.fixture
def pty(folder):
    pty = Pty(folder / "ttyUSB0")
    yield pty
    pty.unplug()


@contextmanager
def attached(pty, options=""):
    """The modem on the device, and a client of the other modem."""
    devices = {"5550001": f"{pty.link}{options}"}
    with Emulator(exchange(2, paced=False), device=devices) as emulator:
        first, second = emulator.modems.values()
        with Client(second.path) as far:
            yield first, far


def test_a_device_carries_a_call_and_survives_an_unplug(pty, monkeypatch, caplog):
    monkeypatch.setattr(device, "REOPEN_S", 0.01)
    with attached(pty, ",baud=19200,rtscts") as (modem, far):
        for _ in range(2):
            becomes(modem, dtr=True)
            settings = termios.tcgetattr(pty.fd)
            assert (settings[5], bool(settings[2] & termios.CRTSCTS)) == (termios.B19200, True)
            with Client(os.dup(pty.fd)) as computer:
                connect(computer, far)
                computer.send(EVERY_BYTE), far.send(EVERY_BYTE)
                assert computer.expect(b"\xff") == far.expect(b"\xff") == EVERY_BYTE
            pty.unplug()
            assert far.expect(NO_CARRIER) == NO_CARRIER
            pty.plug()
    assert f"{pty.link} is disconnected" in caplog.text


class NullModemCable:
    """The lines as the emulator's serial port has them."""

    def __init__(self):
        self.computer_s_dtr = self.computer_s_dcd = False
        self.unsent = 0

    async def answer(self, call):
        if call.request == termios.TIOCMGET:
            call.write_ints(termios.TIOCM_DSR * self.computer_s_dtr)
        elif call.request == termios.TIOCOUTQ:
            call.write_ints(self.unsent)
            self.unsent -= bool(self.unsent)
        elif call.request in SET_LINES and call.read_int() & termios.TIOCM_DTR:
            self.computer_s_dcd = call.request == termios.TIOCMBIS
        return True


@pytest.mark.parametrize("inverted", [False, True])
async def test_dcd_goes_out_on_dtr_and_the_computer_s_dtr_hangs_up(pty, inverted):
    cable = NullModemCable()

    def use_the_modem():
        with (
            attached(pty, ",invert-dcd" * inverted) as (modem, far),
            Client(os.dup(pty.fd)) as computer,
        ):
            becomes(modem, dtr=True)  # though the cable's has never been high
            assert cable.computer_s_dcd == inverted
            cable.computer_s_dtr, cable.unsent = True, 3
            connect(computer, far)
            eventually(lambda: cable.computer_s_dcd != inverted)
            assert cable.unsent == 0
            cable.computer_s_dtr = False
            assert (computer.expect(OK), far.expect(NO_CARRIER)) == (OK, NO_CARRIER)
            assert cable.computer_s_dcd == inverted

    intercept(HANDLERS.keys())
    with server.listen(pty.link) as ioctls:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(server.serve, ioctls, cable.answer)
            await trio.to_thread.run_sync(use_the_modem, abandon_on_cancel=True)
            nursery.cancel_scope.cancel()


@pytest.mark.parametrize(
    ("name", "words"),
    [("missing", "No such file"), ("file", "not a serial port"), ("ttyUSB0", "another program")],
)
def test_a_device_that_cannot_be_used_is_named(pty, folder, name, words):
    (folder / "file").touch()
    with attached(pty), pytest.raises(EmulatorError, match=f"open {folder / name}: .*{words}"):
        Emulator(exchange(), device={"5550001": folder / name}).__enter__()
