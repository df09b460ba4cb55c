"""A call from ring or dial to hang-up, over a modem or a direct connection."""
