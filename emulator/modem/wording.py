"""Turns what a modem has to report into the bytes that its computer gets (V.250 5.7)."""

import re
from collections.abc import Mapping
from functools import cached_property

from teled.emulator.models.conditions import Condition
from teled.emulator.models.schema import CALL_FACTS, Event, Feature, Model, Piece
from teled.emulator.modem.profile import Memory, S
from teled.emulator.personality import PLAIN, Personality

NO_CARRIER_CODE = 3  # for a result that has no number of its own
_FIELD = re.compile(r"\{([^{}]+?)(?::([<>^]?\d{1,2})d?)?\}")  # as in {baud} or {baud:05d}
_DTR_FEATURES = frozenset(("dtr_escapes", "dtr_hangs_up", "dtr_resets"))


class Wording:
    """Knows which of the model's conditions hold now, and so what the modem does and says."""

    def __init__(self, model: Model, personality: Personality, memory: Memory) -> None:
        self._model, self._memory = model, memory
        self._results = _results(model, personality)
        self._lacks = _DTR_FEATURES if personality.ignores_dtr else frozenset()
        named = {name for condition in model.when.values() for name in condition.names()}
        self._heeds_facts = any(name in CALL_FACTS or name.startswith("dial:") for name in named)
        self._facts: dict[str, int | str] = {}  # for conditions, and for {fields} in texts

    @cached_property
    def features(self) -> frozenset[Feature]:
        when = self._model.when
        return frozenset(name for name in when if when[name].holds(self._value)) - self._lacks

    def refresh(self) -> None:
        """Call this after a change to the profile."""
        self.__dict__.pop("features", None)

    def note(self, facts: Mapping[str, int | str]) -> None:
        self._facts.update(facts)
        if self._heeds_facts:
            self.refresh()

    def lines(self, event: Event) -> list[str]:
        pieces = self._results.get(event, ())
        text = "".join(piece.say for piece in pieces if piece.when.holds(self._value))
        return self.fill(text).splitlines()

    def fill(self, text: str) -> str:
        """Put in a text's {fields}: facts, settings, text settings and registers."""
        return _FIELD.sub(self._field, text) if "{" in text else text

    def result(self, words: str, final: bool = True) -> bytes:
        """Under V0, a report that is not `final` is dropped if it has no number."""
        framing = self._model.framing
        if "quiet" in self.features:
            return b""
        if "numeric" not in self.features:
            return self.framed(words, framing.result)
        if words.startswith("+"):  # 5.7.2: an extended result has no number
            return self.framed(words, framing.numeric_result)
        code = self._code(words)
        if code is None and not final:
            return b""
        return self.framed(str(NO_CARRIER_CODE if code is None else code), framing.numeric_result)

    def information(self, *lines: str) -> bytes:
        framing = self._model.framing
        edges = framing.numeric_information if "numeric" in self.features else framing.information
        return self.framed("\r\n".join(lines), edges)

    def literal(self, reply: str) -> bytes:
        """A reply from the model's `replies`: as it stands, unless V0 or Q1 is in force."""
        if not self.features & {"numeric", "quiet"}:
            return reply.encode("latin-1")
        lines = re.findall("[^\r\n]+", reply)
        result = self.result(lines.pop()) if lines and self._code(lines[-1]) is not None else b""
        return (self.information(*lines) if lines else b"") + result

    def framed(self, text: str, edges: tuple[str, str] = ("", "")) -> bytes:
        """`text` between its edges, with S3 for each CR and S4 for each LF."""
        data = text.join(edges).encode("latin-1", "replace")
        ends = self._memory.profile.registers[S.CR : S.LF + 1]
        return data if ends == b"\r\n" else data.translate(bytes.maketrans(b"\r\n", ends))

    def _code(self, words: str) -> int | None:
        """The number of the longest start of `words` that has one: CONNECT for CONNECT 300/ARQ."""
        codes = self._model.codes
        while words and words not in codes:
            words = words[: max(words.rfind(" "), words.rfind("/"), 0)]
        return codes.get(words)

    def _value(self, name: str) -> int | None:
        profile = self._memory.profile
        if name in profile.settings:
            return profile.settings[name]
        if name in self._model.registers:
            return profile.registers[int(name[1:])]
        fact = self._facts.get(name)
        return fact if isinstance(fact, int) else None

    def _field(self, found: re.Match[str]) -> str:
        name, profile = found[1], self._memory.profile
        if name == "profile":
            return "\n".join(profile.listing(self._model))
        value = profile.texts.get(name, self._facts.get(name, self._value(name)))
        return found[0] if value is None else format(value, found[2] or "")


def _results(model: Model, personality: Personality) -> dict[Event, tuple[Piece, ...]]:
    """The model's words for each event, with the personality's on top."""
    results = dict(model.results)
    if personality.connect != PLAIN.connect:
        bare, full = Condition("X=0"), Condition("!X=0")
        results["connect"] = Piece("CONNECT", bare), Piece(personality.connect, full)
    if personality.before_connect:
        lines = Piece("".join(f"{line}\n" for line in personality.before_connect))
        results["before_connect"] = lines, *results.get("before_connect", ())
    replaced: tuple[Event, ...] = "ringback", "no_dialtone", "aborted"
    for event in replaced:
        if (words := getattr(personality, event)) != getattr(PLAIN, event):
            results[event] = (Piece(words),)
    results.setdefault("resumed", results.get("connect", ()))
    return results
