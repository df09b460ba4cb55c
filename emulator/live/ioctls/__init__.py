"""Answers the serial-port ioctls that a pty lacks, for programs that know nothing of it.

`intercept` gives this process a seccomp filter, which its children inherit. The filter suspends
each such ioctl and reports it to `router`, a small process of its own. The router passes the
report to the emulator that owns the pty, where `server` receives it and `uart` answers it. An
ioctl on any other file goes on to the kernel unchanged.
"""
