"""Runs `teled` with what Windows lacks hidden from teled's own modules.

Libraries still see all of it, since they need it on this system and not on that one.
"""

import builtins
import sys
from types import ModuleType

MODULES = {"fcntl", "grp", "pty", "pwd", "resource", "syslog", "termios", "tty"}
NAMES = {
    "os": "chown fchmod fork geteuid getuid killpg nice openpty set_blocking setsid ttyname uname"
    " fdatasync O_CLOEXEC O_DIRECTORY O_NOCTTY O_NOFOLLOW O_NONBLOCK",
    "select": "epoll poll",
    "signal": "SIGALRM SIGCHLD SIGCONT SIGHUP SIGKILL SIGPIPE SIGTSTP SIGUSR1 SIGWINCH",
    "socket": "AF_UNIX MSG_DONTWAIT SO_PEERCRED TCP_USER_TIMEOUT",
}
real_import = builtins.__import__


class Masked(ModuleType):
    def __getattr__(self, name):
        if name in NAMES[self.__name__].split():
            raise AttributeError(f"{self.__name__}.{name} is masked")
        return getattr(sys.modules[self.__name__], name)


def masked_import(name, scope=None, *more, **named):
    is_teleds = (scope or {}).get("__name__", "").startswith("teled.")
    if is_teleds and name in MODULES:
        raise ModuleNotFoundError(f"{name} is masked", name=name)
    module = real_import(name, scope, *more, **named)
    return Masked(name) if is_teleds and name in NAMES else module


builtins.__import__ = masked_import  # in the worker processes too, which import this file

if __name__ == "__main__":
    from teled.daemon.cli.main import main

    main(prog_name="teled")
