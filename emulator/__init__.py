"""A Hayes modem emulator: modems, phone lines and an exchange."""
