"""The link's two errors: one for its owner's fault, and one for the peer's."""


class LinkFull(Exception):
    """Too much is already waiting for the line. Nothing was queued."""


class PeerError(Exception):
    """An undamaged frame broke the protocol. The link reports this as a `Violation` event."""
