"""Pente's variants, as pente.org plays them: one row of rules for each."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Variant:
    """How one variant differs from the others."""

    name: str  # the value of the option `variant`
    title: str  # pente.org's name for it, which PGN uses
    lengths: tuple[int, ...]  # of the lines of stones that can be captured
    goal: int  # the captures that win
    unit: str  # what captures are counted in: pairs or stones
    wide_opening: bool = False  # the tournament rule always holds, and bars eight more points
    poof: bool = False  # a stone that completes its own capturable line is lost, with the line
    boat: bool = False  # a row of five wins only once it is safe from capture
    opening_stones: int = 0  # that the first player places, after which the second picks a colour
    may_pass_choice: bool = False  # instead, the second may add two stones and let the first pick

    @property
    def stones_a_unit(self) -> int:
        return 2 if self.unit == "pairs" else 1

    @property
    def captures_plainly(self) -> bool:
        """Whether it is plain Pente once the opening is over."""
        return self.lengths == (2,) and not self.poof and not self.boat

    @property
    def aim(self) -> str:
        lines = "two or three" if 3 in self.lengths else "two"
        goal = f"capture {self.goal} {self.unit} by closing both ends of {lines}"
        boat = " A row wins only if no capture breaks it at once." if self.boat else ""
        return f"Get five in a row, or {goal}.{boat}"

    @property
    def about(self) -> str:
        """The rules in a few sentences, for a player who is choosing."""
        sentences = {
            self.aim: True,
            "The first player's second stone must keep away from the centre.": self.wide_opening,
            "Moving between two enemies is not safe.": self.poof,
            "One player starts the board, and the other picks a colour.": self.opening_stones > 0,
        }
        return " ".join(sentence for sentence, holds in sentences.items() if holds)


# A variant's place in this table is part of the digest, so new ones go at the end.
TABLE = (
    Variant("pente", "Pente", (2,), 5, "pairs"),
    Variant("keryo", "Keryo-Pente", (2, 3), 15, "stones"),
    Variant("g", "G-Pente", (2,), 5, "pairs", wide_opening=True),
    Variant("poof", "Poof-Pente", (2,), 10, "stones", poof=True),
    Variant("boat", "Boat-Pente", (2,), 5, "pairs", boat=True),
    Variant("o", "O-Pente", (2, 3), 15, "stones", poof=True, boat=True),
    Variant("d", "D-Pente", (2,), 5, "pairs", opening_stones=4),
    Variant("dk", "DK-Pente", (2, 3), 15, "stones", opening_stones=4),
    Variant("swap2", "Swap2-Pente", (2,), 5, "pairs", opening_stones=3, may_pass_choice=True),
    Variant(
        "swap2-keryo", "Swap2-Keryo", (2, 3), 15, "stones", opening_stones=3, may_pass_choice=True
    ),
)
PLAIN = TABLE[0]


def find(text: str) -> Variant | None:
    """The variant that has this name or title, in any letter case."""
    key = text.strip().lower()
    return next((each for each in TABLE if key in (each.name, each.title.lower())), None)
