"""A whole station, with no I/O: its hall, and the lines that lead to it."""
