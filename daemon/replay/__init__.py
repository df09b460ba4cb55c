"""Recordings of calls: their format, replay and dump."""
