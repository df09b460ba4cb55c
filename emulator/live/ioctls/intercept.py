"""Installs the seccomp filter that suspends serial-port ioctls, and starts the router."""

import ctypes
import errno
import fcntl
import os
import platform
import re
import socket
import struct
import subprocess
import sys
import termios
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from teled.emulator.live.ioctls import router

OLDEST_LINUX = (5, 8)  # the first that tells a listener when its last process has ended

# The number of seccomp(), by the processor's name and the bytes in one of Python's pointers.
_SECCOMP_CALLS = {
    ("x86_64|i.86", 4): 354,
    ("x86_64", 8): 317,
    ("aarch64|arm.*", 4): 383,
    ("aarch64|riscv64", 8): 277,
}
# The number of ioctl(), by AUDIT_ARCH: x86-64, i386, AArch64, ARM and RISC-V.
_IOCTL_CALLS = {0xC000003E: 16, 0x40000003: 54, 0xC00000B7: 29, 0x40000028: 54, 0xC00000F3: 29}

# From linux/filter.h and linux/seccomp.h.
_INSTRUCTION = struct.Struct("HBBI")  # code, jump if true, jump if false, operand
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_CALL_AT, _ARCHITECTURE_AT, _REQUEST_AT, _ARGUMENT_AT = 0, 4, 24, 32  # offsets in seccomp_data
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_SET_MODE_FILTER, _SET_NO_NEW_PRIVS = 1, 38
_ALL_THREADS, _NEW_LISTENER, _HOLD_SIGNALS = 0x11, 0x08, 0x20  # the last is from Linux 5.19

_CAUSES = {
    errno.EBUSY: "another program, such as a container's runtime, already answers system calls",
    errno.ENOSYS: "this kernel or container has no seccomp",
    errno.EINVAL: "this kernel or container has no seccomp listeners",
    errno.EPERM: "this container or service forbids seccomp filters",
}


class CannotIntercept(Exception):
    """The message says what this system lacks."""


def intercept(requests: Collection[int]) -> None:
    """Send these ioctls to the router, for the rest of this process and its new children."""
    call = _seccomp_call()
    if _is_routed():
        return
    ours, theirs = socket.socketpair()
    with ours, theirs:
        started = subprocess.run(  # before the filter, so that the router is outside it
            [sys.executable, "-I", "-S", router.__file__],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
        if started.returncode:
            raise CannotIntercept(f"{sys.executable} cannot run {router.__file__}")
        listener = _install(call, _program(requests))
        try:
            socket.send_fds(ours, [b"."], [listener])
        finally:
            os.close(listener)
    if not _is_routed():
        raise CannotIntercept("another seccomp filter takes the ioctls first")


def _seccomp_call() -> int:
    """Check what can be checked beforehand, and return the number of seccomp()."""
    system, machine = platform.uname().system, platform.machine()
    release = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    if system != "Linux" or release < OLDEST_LINUX:
        raise CannotIntercept(f"they need Linux 5.8, and this is {system} {platform.release()}")
    with suppress(OSError):
        scope = int(Path("/proc/sys/kernel/yama/ptrace_scope").read_text())
        if scope > (2 if os.geteuid() == 0 else 1):
            raise CannotIntercept(f"kernel.yama.ptrace_scope is {scope}, which hides their memory")
    for (machines, pointer_bytes), call in _SECCOMP_CALLS.items():
        if re.fullmatch(machines, machine) and pointer_bytes == struct.calcsize("P"):
            return call
    raise CannotIntercept(f"they need an x86, ARM or RISC-V processor, and this is {machine}")


def _is_routed() -> bool:
    with suppress(OSError):
        return fcntl.ioctl(router.PROBE, termios.TIOCMGET, 0) == router.PROBE
    return False


def _program(requests: Collection[int]) -> bytes:
    """Classic BPF. A jump's distance is the number of instructions that it skips."""
    code = []
    for later, (architecture, call) in reversed(list(enumerate(_IOCTL_CALLS.items()))):
        code += [
            (_LOAD, 0, 0, _ARCHITECTURE_AT),
            (_JUMP_IF_EQUAL, 0, 2, architecture),
            (_LOAD, 0, 0, _CALL_AT),
            (_JUMP_IF_EQUAL, 4 * later + 1, 0, call),
        ]
    code += [
        (_RETURN, 0, 0, _ALLOW),
        # The emulator itself discards its ptys' input, and would wait for its own answer.
        (_LOAD, 0, 0, _REQUEST_AT),
        (_JUMP_IF_EQUAL, 0, 2, termios.TCFLSH),
        (_LOAD, 0, 0, _ARGUMENT_AT),
        (_JUMP_IF_EQUAL, len(requests) + 1, 0, termios.TCIFLUSH),
        (_LOAD, 0, 0, _REQUEST_AT),
    ]
    for later, request in reversed(list(enumerate(requests))):
        code.append((_JUMP_IF_EQUAL, later + 1, 0, request))
    code += [(_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _NOTIFY)]
    return b"".join(_INSTRUCTION.pack(*instruction) for instruction in code)


def _install(call: int, program: bytes) -> int:
    """Return the listener's descriptor."""
    libc = ctypes.CDLL(None, use_errno=True)
    code = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // _INSTRUCTION.size, ctypes.addressof(code))
    flags, gave_up_privileges = _ALL_THREADS | _NEW_LISTENER | _HOLD_SIGNALS, False
    while True:
        numbers = map(ctypes.c_long, (call, _SET_MODE_FILTER, flags))
        if (listener := int(libc.syscall(*numbers, header))) >= 0:
            return listener
        error = ctypes.get_errno()
        if error == errno.EINVAL and flags & _HOLD_SIGNALS:
            flags &= ~_HOLD_SIGNALS
        elif error == errno.EACCES and not gave_up_privileges:  # root need not
            libc.prctl(*map(ctypes.c_ulong, (_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
            gave_up_privileges = True
        else:
            raise CannotIntercept(_CAUSES.get(error, f"seccomp failed: {os.strerror(error)}"))
