"""The checks that a replay makes of a recording."""
