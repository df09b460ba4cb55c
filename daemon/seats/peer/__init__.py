"""Another station as a caller: its session on the line, and its seat in the hall."""
