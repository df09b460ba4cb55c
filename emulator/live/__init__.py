"""The exchange in real time, behind ptys and sockets. All the emulator's I/O is here."""
