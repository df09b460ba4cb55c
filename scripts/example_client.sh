#!/bin/sh
# Plays home's side of one game at random, with nothing but socat and jq.
# Usage: TELED_SOCKET=PATH scripts/example_client.sh
set -eu
: "${TELED_SOCKET:?set it to the socket of a daemon}"

# rpc METHOD [PARAMS] prints the result, or fails with the daemon's message.
rpc() {
    jq -nc --arg method "$1" --argjson params "${2:-null}" \
        '{jsonrpc: "2.0", id: 1, $method, $params}' |
        socat -t86400 - "UNIX-CONNECT:$TELED_SOCKET" |
        jq -nc '[inputs][0] // {error: {message: "no reply from the daemon"}}
            | if .error then .error.message + "\n" | halt_error(1) else .result end'
}

last=$(rpc game.state)
after=$(printf %s "$last" | jq -c '{after: (if .result then .id else null end)}')
while game=$(rpc game.wait "$after") || exit; printf %s "$game" | jq -e .turn >/dev/null; do
    dice=$(od -An -N2 -tu2 /dev/urandom)
    # A refusal means that the opponent resigned or the call dropped, so wait again.
    moves=$(rpc game.legal_moves) || continue
    move=$(printf '%s %s' "$game" "$moves" |
        jq -c --argjson dice "$dice" '{id, ply, move: (input | .[$dice % ([length, 1] | max)])}')
    rpc game.move "$move" >/dev/null || sleep 1
done
printf %s "$game" | jq -r '.result | "\(.winner // "nobody") won: \(.reason)"'
