#!/usr/bin/env python3
"""Plays home's side of one game of any kind: a winning move if there is one, or else any."""

import random
from contextlib import suppress

from teled.daemon.client import ApiError, BlockingClient, board_of

with BlockingClient() as client:
    last = client.game()
    finished = last.id if last and last.result else None
    while (game := client.wait(after=finished)).result is None:
        rules, board = board_of(game)
        moves = list(board.legal_moves())
        random.shuffle(moves)
        for move in moves:
            board.push(move)
            if board.outcome and board.outcome.winner == game.ply % 2:
                break
            board.pop()
        with suppress(ApiError):  # the opponent resigned meanwhile, or the call dropped
            client.move(rules.format(move), id=game.id, ply=game.ply)
    print(game.result.winner or "nobody", "won:", game.result.reason)
