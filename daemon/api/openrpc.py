"""The API as an OpenRPC document, made from the schema."""

import inspect
from functools import cache
from typing import Any, get_args

import msgspec

from teled.daemon.api.errors import ERRORS, REFUSED
from teled.daemon.api.methods import METHODS, RESULTS
from teled.daemon.api.schema import AnyEvent

API_VERSION = "1.2.0"
_REFERENCE = "#/components/schemas/{name}"


@cache
def document() -> dict[str, Any]:
    """Every method and error. OpenRPC has no word for events, so they are under `x-events`."""
    events = get_args(AnyEvent)
    references, schemas = msgspec.json.schema_components(
        [*RESULTS.values(), *events, *RESULTS], ref_template=_REFERENCE
    )
    methods = []
    for (name, kind), result in zip(METHODS.items(), references, strict=False):
        request = schemas.pop(kind.__name__)
        params = [
            {
                "name": key,
                "required": key in request["required"],
                "schema": request["properties"][key],
            }
            for key in kind.__struct_fields__
        ]
        methods.append(
            {
                "name": name,
                "description": inspect.getdoc(kind),
                "paramStructure": "by-name",
                "params": params,
                "result": {"name": "result", "schema": result},
            }
        )
    errors = {
        name: {"code": REFUSED, "message": message, "data": {"name": name}}
        for name, message in ERRORS.items()
    }
    return {
        "openrpc": "1.3.2",
        "info": {
            "title": "teled",
            "description": "Two-player games with chat, over a modem or a serial cable.",
            "version": API_VERSION,
        },
        "methods": methods,
        "components": {"schemas": schemas, "errors": errors},
        "x-events": {
            event.__struct_config__.tag: {"$ref": _REFERENCE.format(name=event.__name__)}
            for event in events
        },
    }
