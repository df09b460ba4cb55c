"""The modem driver: port bytes, line signals and the time go in; commands and events come out."""

from teled.daemon.line.modem.driver import Driver, IdleDriver, OnlineDriver
from teled.daemon.line.modem.events import (
    CarrierLost,
    Connected,
    Data,
    DriverOutput,
    Failed,
    Rang,
    Ready,
    Replied,
    RingStopped,
    Unready,
    Warned,
)
from teled.daemon.line.modem.settings import ModemSettings, ResultWords

__all__ = [
    "CarrierLost",
    "Connected",
    "Data",
    "Driver",
    "DriverOutput",
    "Failed",
    "IdleDriver",
    "ModemSettings",
    "OnlineDriver",
    "Rang",
    "Ready",
    "Replied",
    "ResultWords",
    "RingStopped",
    "Unready",
    "Warned",
]
