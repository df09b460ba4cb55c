"""The JSON-RPC server behind a daemon's socket."""
