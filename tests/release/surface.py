"""Prints all that a program may rely on, a line each, for whichever release is on the path.

It runs under old releases too, so it may use only what the first of them had.
"""

import contextlib
import inspect
import sys
from importlib import import_module

import click
import msgspec

PUBLIC_MODULES = """
    daemon.client daemon.api.schema daemon.api.methods daemon.api.errors
    games.catalog games.protocol games.pente games.laser_chess games.pgn games.view
    emulator.exchange emulator.faults emulator.cable emulator.personality emulator.live.emulator
    emulator.pytest_plugin
""".split()  # noqa: SIM905


def commands(command, path):
    yield path
    for parameter in command.params:
        flags = [*parameter.opts, *parameter.secondary_opts]
        yield from (f"{path} {flag}" for flag in flags if flag.startswith("-"))
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from commands(command.get_command(None, name), f"{path} {name}")


def socket():
    methods = import_module("teled.daemon.api.methods")
    yield from (f"error {name}" for name in import_module("teled.daemon.api.errors").ERRORS)
    for name, kind in methods.METHODS.items():
        yield f"method {name}"
        yield from parameters(f"method {name}", kind)  # the Python client's too
    for kind in import_module("teled.daemon.api.schema").AnyEvent.__args__:
        yield f"event {kind.__struct_config__.tag}"


def configuration():
    config = import_module("teled.daemon.service.config")
    for kind in (config.Config, getattr(config, "LineConfig", config.Config)):
        yield from (f"key {field}" for field in kind.__struct_fields__)
    yield from (f"modem key {field}" for field in config.ModemSettings.__struct_fields__)


def parameters(path, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            yield f"{path} takes {parameter.name}"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{path} takes {parameter.name} in place {place}"


def members(path, value):
    yield path
    if inspect.isfunction(value):
        yield from parameters(path, value)
    elif inspect.isclass(value) and value.__module__.startswith("teled"):
        names = {*dir(value), *getattr(value, "__annotations__", ())}
        for name in names - set(dir(msgspec.Struct)):
            if not name.startswith("_"):
                member = getattr(value, name, None)
                yield from members(f"{path}.{name}", member if inspect.isfunction(member) else None)
        with contextlib.suppress(ValueError):  # an exception or an enum may have no signature
            yield from parameters(f"{path}.__init__", value)


def python(documented):
    """The names in the public modules that are among the words of the docs."""
    for name in PUBLIC_MODULES:
        module = import_module(f"teled.{name}")
        for attribute in documented & set(dir(module)):
            value = getattr(module, attribute)
            home = getattr(value, "__module__", module.__name__)
            own = home.startswith(module.__name__) or attribute in getattr(module, "__all__", ())
            if (own and not inspect.ismodule(value)) or "--everything" in sys.argv:
                lines = members(f"{name}.{attribute}", value)
                yield from (x for x in lines if _is_documented(x, name, documented))


def _is_documented(line, module, documented):
    member = line.split()[0].rpartition(".")[2]
    return member in documented or member == "__init__" or module == "daemon.api.schema"


if __name__ == "__main__":
    schema = import_module("teled.daemon.api.schema")
    words = {*sys.stdin.read().split(), *(name for name in dir(schema) if name[0].isupper())}
    main = import_module("teled.daemon.cli.main").main
    print(*commands(main, "teled"), *socket(), *configuration(), *python(words), sep="\n")
