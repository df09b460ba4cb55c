"""Runs a station under trio: its port, storage, configuration and signals."""
