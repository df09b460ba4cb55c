"""The recording of a call: its format, and how one is written and read."""
