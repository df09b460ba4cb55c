"""The ways to carry a port over TCP. Each class serves one connection, and does no I/O."""
