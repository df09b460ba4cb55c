"""Callers who have a terminal and no teled."""
