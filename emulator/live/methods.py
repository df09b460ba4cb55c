"""The control socket's methods: what each takes and does, and the OpenRPC document of them."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from teled.emulator.faults import Faults
from teled.emulator.live.modem import PLACES, SIGNALS, LiveModem

Schema = dict[str, Any]


def _of(*types: str) -> Schema:
    return {"type": types[0] if len(types) == 1 else list(types)}


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}


_JSON_TYPES: dict[object, str] = {float: "number", int: "integer", bool: "boolean"}
_FAULTS = {
    fault.name: _of(_JSON_TYPES[fault.type]) | {"description": fault.metadata["meaning"]}
    for fault in fields(Faults)
}
_NUMBER = {"number": _of("string")}
_STATE = _object(
    **dict.fromkeys(("number", "state", "model"), _of("string")),
    **dict.fromkeys(("peer", *PLACES), _of("string", "null")),
    **dict.fromkeys(SIGNALS, _of("boolean")),
    baud=_of("integer", "null"),
    faults=_object(**_FAULTS),
    person=_object(state=_of("string"), rings=_of("integer")) | _of("object", "null"),
)
_ENTRY = _object(
    time=_of("number"), kind={"enum": ["command", "reply", "line"]}, text=_of("string")
)
_STATE_REFERENCE = {"$ref": "#/components/schemas/State"}


class Method(NamedTuple):
    """`run` takes the modem that `number` names, or else all the modems, and the other params."""

    summary: str
    run: Callable[..., object]
    required: Mapping[str, Schema] = _NUMBER
    optional: Mapping[str, Schema] = {}
    result: Schema = _STATE_REFERENCE


def _then_state(action: Callable[..., object]) -> Callable[..., object]:
    def run(modem: LiveModem, /, **params: Any) -> object:
        action(modem, **params)
        return modem.state()

    return run


def _describe(_: object) -> Schema:
    from importlib.metadata import version

    return {
        "openrpc": "1.3.2",
        "info": {"title": "teled emulate", "version": version("teled")},
        "methods": [
            {
                "name": name,
                "summary": method.summary,
                "paramStructure": "by-name",
                "params": [
                    {"name": param, "required": param in method.required, "schema": schema}
                    for param, schema in {**method.required, **method.optional}.items()
                ],
                "result": {"name": "result", "schema": method.result},
            }
            for name, method in METHODS.items()
        ],
        "components": {"schemas": {"State": _STATE}},
    }


METHODS: dict[str, Method] = {
    "line.drop": Method("Break the call.", _then_state(LiveModem.drop_carrier)),
    "line.gap": Method(
        "Take the carrier away for a time.",
        _then_state(LiveModem.interrupt_carrier),
        _NUMBER | {"seconds": _of("number")},
    ),
    "line.noise": Method(
        "Set the bit error rate.",
        _then_state(LiveModem.set_faults),
        _NUMBER | {"ber": _FAULTS["ber"]},
    ),
    "line.faults": Method("Set any faults.", _then_state(LiveModem.set_faults), optional=_FAULTS),
    "modem.unplug": Method("Remove the pty and cut the power.", _then_state(LiveModem.unplug)),
    "modem.plug": Method("Bring the modem back on a new pty.", _then_state(LiveModem.plug)),
    "modem.ring": Method(
        "Have a person ring the modem. The caller is a number, P or O.",
        _then_state(LiveModem.ring),
        optional={"caller": _of("string"), "name": _of("string"), "rings": _of("integer")},
    ),
    "modem.state": Method("Give the modem's state.", LiveModem.state),
    "modem.transcript": Method(
        "Give the modem's latest commands, replies and line changes.",
        lambda modem: [entry._asdict() for entry in modem.transcript()],
        result={"type": "array", "items": _ENTRY},
    ),
    "modem.list": Method(
        "Give every modem's state.",
        lambda modems: [modem.state() for modem in modems.values()],
        required={},
        result={"type": "array", "items": _STATE_REFERENCE},
    ),
    "rpc.discover": Method("Give this document.", _describe, required={}, result=_of("object")),
}
