"""The daemon, and the clients of its socket."""
