"""The result of a method that must wait for somebody."""

from collections.abc import Callable
from typing import Generic, TypeVar

from teled.daemon.api.errors import ApiError

ResultT = TypeVar("ResultT")
OtherT = TypeVar("OtherT")


class Later(Generic[ResultT]):
    """It is settled once, with a result or an ApiError. Settling it again does nothing."""

    def __init__(self) -> None:
        self._outcome: list[ResultT | ApiError] = []
        self._then: Callable[[ResultT | ApiError], None] = lambda outcome: None

    def settle(self, outcome: ResultT | ApiError) -> None:
        if not self._outcome:
            self._outcome.append(outcome)
            self._then(outcome)

    def then(self, act: Callable[[ResultT | ApiError], None]) -> None:
        """Have the outcome passed on, at once if it is known."""
        self._then = act
        for outcome in self._outcome:
            act(outcome)

    def giving(self, result: OtherT) -> "Later[OtherT]":
        """Another that fails if this one does, and otherwise gives that result."""
        other: Later[OtherT] = Later()
        self.then(
            lambda outcome: other.settle(outcome if isinstance(outcome, ApiError) else result)
        )
        return other
