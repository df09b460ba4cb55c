"""Two whole stations, their journals and the emulator, on virtual time."""
