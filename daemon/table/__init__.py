"""One game between seats 0 and 1: its facts, its rules of play and its clock. No I/O."""
