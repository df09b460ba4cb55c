"""The hall: who is here, their tables, challenges and talk. It knows no line.

It reads no clock and draws no randomness, and its only I/O is through the store. Slow work is
handed to the shell as jobs.
"""
