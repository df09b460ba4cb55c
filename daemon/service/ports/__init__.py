"""Ports under trio: serial devices, ptys and TCP, kept open through unplugging and reconnecting."""

from teled.daemon.service.ports.address import check_port_name
from teled.daemon.service.ports.connection import PortHeld, PortSettings
from teled.daemon.service.ports.keeper import PortKeeper

__all__ = ["PortHeld", "PortKeeper", "PortSettings", "check_port_name"]
