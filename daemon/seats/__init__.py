"""What joins a caller to the hall: a station on the wire, or a guest at a terminal. No I/O."""
