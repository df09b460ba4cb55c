"""A hall with no line: its owner plays the computer, or somebody else at the same keyboard."""

from msgspec.structs import replace

from teled.daemon.api import schema
from teled.daemon.hall.presence import Presence
from teled.daemon.service.backend import StationBackend
from teled.daemon.service.runner import Runner
from teled.daemon.store.users import User

# Always the same user, so that the games are kept. It holds no name that a caller could ask for.
SECOND_PLAYER = User("1" * 24, "distant", "Player 2")


class SecondPlayer(StationBackend):
    """Making one brings that player into the hall, as the owner's partner."""

    def __init__(self, runner: Runner) -> None:
        presence = Presence(SECOND_PLAYER, self.publish)
        super().__init__(runner, presence)
        hall = runner.station.hall
        self._owner = hall.room.owner.peer
        runner.step(lambda: hall.enter(presence))
        runner.step(lambda: hall.arrive(presence))

    def view(self) -> tuple[schema.Status, schema.Game | None, schema.Chat]:
        status, game, chat = super().view()
        return replace(status, name=SECOND_PLAYER.name, peer=self._owner), game, chat
