"""One emulated modem: its commands, its settings, and its side of a call."""
