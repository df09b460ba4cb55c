"""A guest's terminal: bytes from it as keys, and text and screens for it as bytes."""
