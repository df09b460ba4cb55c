"""The socket API: its schema and its JSON-RPC server."""
