"""The station: a modem driver, a link and a session, with no I/O and no clock."""
