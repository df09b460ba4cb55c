"""Games and events as a guest sees them, in which the guest is home and the station is away."""

from msgspec.structs import replace

from teled.daemon.api import schema
from teled.daemon.table.state import OTHER

HOST_ID = "host"  # a guest has no use for the station's real id


def mirror_game(game: schema.Game) -> schema.Game:
    last, result, offer, clock = game.last, game.result, game.offer, game.clock
    return replace(
        game,
        peer=schema.Peer(HOST_ID, game.name),
        name=game.peer.name,
        first=OTHER[game.first],
        turn=game.turn and OTHER[game.turn],
        captures=schema.Captures(game.captures.away, game.captures.home),
        last=last and replace(last, side=OTHER[last.side]),
        result=result and replace(result, winner=result.winner and OTHER[result.winner]),
        offer=offer and replace(offer, side=OTHER[offer.side]),
        offers=tuple(replace(past, side=OTHER[past.side]) for past in game.offers),
        clock=clock and schema.Clock(clock.away, clock.home),
    )


def mirror_event(event: schema.Event, guest_id: str) -> schema.Event | None:
    """None if the event is none of this guest's business."""
    if isinstance(event, schema.ChatText | schema.ChatCleared):
        return replace(event, side=OTHER[event.side])
    game = getattr(event, "game", None)
    if game and game.peer.id == guest_id:
        return replace(event, game=mirror_game(game))
    return event if isinstance(event, schema.GameReset) else None
