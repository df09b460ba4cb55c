"""Ports under trio: serial devices, ptys and TCP, kept open through unplugging and reconnecting."""

from teled.daemon.service.ports.address import check_port_name
from teled.daemon.service.ports.connection import PortHeld, PortSettings
from teled.daemon.service.ports.supervisor import PortSupervisor

__all__ = ["PortHeld", "PortSettings", "PortSupervisor", "check_port_name"]
