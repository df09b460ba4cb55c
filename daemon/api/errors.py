"""The socket API's named errors."""

ERRORS = {
    "busy": "The number or the network line is engaged.",
    "no_dialtone": "The modem heard no dial tone.",
    "no_answer": "Nobody picked up.",
    "no_carrier": "No modem answered, or the carrier was lost.",
    "no_opponent": "The call connected, and no teled greeted.",
    "not_authorized": "The two ends do not hold the same secret, or the caller is kept out.",
    "modem_error": "The modem or its port failed.",
    "bad_number": "The number or raw command cannot be sent to a modem.",
    "wrong_state": "The method makes no sense in the present state.",
    "not_connected": "There is no call.",
    "unknown_game": "One end lacks the game, or has other rules for it.",
    "no_game": "There is no such game.",
    "game_in_progress": "A game is being played or started.",
    "not_your_turn": "It is away's turn.",
    "stale_ply": "The game has moved on from the given id or ply.",
    "bad_notation": "The text is not a move.",
    "illegal_move": "The rules forbid the move.",
    "bad_position": "The game cannot start from the position.",
    "bad_option": "The game has no such option or value.",
    "no_offer": "No offer or challenge is waiting for an answer.",
    "declined": "The other player declined, or does not take that from you.",
    "unknown_user": "Nobody here has that name.",
    "key_changed": "Another station than before answered at this address or number.",
    "storage_failed": "The store could not be read or written, so nothing was done.",
    "too_large": "A stated limit was passed.",
    "timeout": "The time ran out.",
    "events_lost": "The missed events are no longer held.",
}

# JSON-RPC 2.0, section 5.1: faults in the protocol itself. Every error in ERRORS has REFUSED.
FAULTS = {
    "parse_error": -32700,
    "invalid_request": -32600,
    "method_not_found": -32601,
    "invalid_params": -32602,
    "internal_error": -32603,
}
REFUSED = -32000


class ApiError(Exception):
    """A refusal, with a stable `name` from ERRORS or FAULTS and a message for people."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name
        self.message = message


class SocketError(Exception):
    """A daemon cannot have the socket that it asked for. The message is one line for people."""
