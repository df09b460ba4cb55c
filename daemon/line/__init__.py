"""One call at a time, over a modem or a direct connection. It knows no game, and does no I/O."""
