"""Chat by the keystroke, lines to one or to all, and letters."""

from collections.abc import Callable

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall.call_log import CallLog
from teled.daemon.hall.limits import RateLimit
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.room import COMPUTER, Room
from teled.daemon.hall.seating import Seating
from teled.daemon.hall.transcript import CLEAR, Transcript
from teled.daemon.store.users import User
from teled.games.text import apply_backspaces, clean_line

MAX_TEXT = 1000  # characters of a letter, or of a line to one or to all
MAX_CHAT_BYTES = 64 << 10  # that may wait for one user
MAX_LETTERS = 200  # that one caller holds
MAX_OWNERS_LETTERS = 10_000
MAX_UNREAD_FROM_ONE = 20
MAX_IGNORED = 100
MAX_NAME_WORDS = 10
MAX_TELLS, MAX_SHOUTS, FLOOD_S = 30, 5, 10.0


class Talk:
    """Each of `line_readers` is given each whole line that is typed to the computer."""

    def __init__(self, room: Room, seating: Seating, calls: CallLog) -> None:
        self._room = room
        self._seating = seating
        self._calls = calls
        self._tells = RateLimit(MAX_TELLS, FLOOD_S)
        self._shouts = RateLimit(MAX_SHOUTS, FLOOD_S)
        self.line_readers: list[Callable[[Presence, str], None]] = []

    # Chat

    def chat(self, presence: Presence, text: str) -> None:
        """Pass on clean text: key by key to a partner who is listening, or else by lines."""
        room, seating = self._room, self._seating
        if len(text) > MAX_CHAT_BYTES:
            raise ApiError("too_large", "nothing was queued: over 64 KiB of chat would be waiting")
        is_watching = self._talks_to_watchers(presence)
        partner_id = None if is_watching else seating.partner(presence)
        if partner_id is None and not is_watching:
            raise ApiError("not_connected", "there is nobody to chat with: the other end is away")
        partner = room.here(partner_id)
        if partner and presence.id in partner.ignored:
            raise ApiError("declined", f"{partner.user.name} hears nothing from you")
        if partner is room.owner:
            self._calls.note_chat(presence, text)
        is_heard = partner and presence.id in (partner.partner, seating.partner(partner))
        if partner and is_heard and (partner is room.owner or not seating.is_watching(partner)):
            seating.set_partner(partner, presence.id)  # or it would pass for one who has left
            partner.take_chat(text)
            partner = None
        for event in Transcript.events("home", text):
            presence.show_chat(event)
        if partner or is_watching or room.is_computer(partner_id or ""):
            for line in self._whole_lines(presence, text):
                self._pass_on(presence, line, partner_id, partner)

    def _talks_to_watchers(self, presence: Presence) -> bool:
        """The owner's words are for a partner who is here, unless that one is being watched."""
        room, table = self._room, self._seating.board(presence)
        if table is None or not self._seating.is_watching(presence):
            return False
        if presence is not room.owner or (partner := self._seating.partner(presence)) is None:
            return True
        return table.live and table.seat_of(partner) is not None and room.settings.bot is None

    def _whole_lines(self, presence: Presence, text: str) -> list[str]:
        before = "" if CLEAR in text else presence.unfinished_line
        *lines, rest = apply_backspaces(before, text.replace(CLEAR, "\n")).split("\n")
        presence.unfinished_line = rest[: 2 * MAX_TEXT]
        return list(filter(None, map(clean_line, lines)))[:MAX_TELLS]

    def _pass_on(
        self, presence: Presence, line: str, partner_id: str | None, partner: Presence | None
    ) -> None:
        room, table = self._room, self._seating.board(presence)
        if room.is_computer(partner_id or ""):
            for read in self.line_readers:
                read(presence, line)
        if not (partner or partner_id is None):
            return
        self._count(self._tells, presence, f"{MAX_TELLS} lines")
        name = presence.user.name
        if partner:
            partner.send(schema.Told("tell", name, line[:MAX_TEXT]))
        elif table:
            told = schema.Told("watcher", name, line[:MAX_TEXT])
            self._send_to(self._seating.watchers(table), presence, told)

    # Lines

    def tell(self, presence: Presence, name: str, text: str) -> schema.Sent:
        """The owner may well be away from the screen, so a word to the owner is also a letter."""
        room, (recipient, text) = self._room, self.addressed(name, text)
        hearer = room.here(recipient.id)
        if hearer is None or (hearer is room.owner and presence.user.kind != "passing"):
            self.send_letter(presence, recipient, text)
            return schema.Sent(recipient.name, by_letter=hearer is None)
        if presence.id in hearer.ignored:
            raise ApiError("declined", f"{recipient.name} hears nothing from you")
        line = _checked(text)
        self._count(self._tells, presence, f"{MAX_TELLS} lines")
        hearer.send(schema.Told("tell", presence.user.name, line))
        return schema.Sent(recipient.name, by_letter=False)

    def addressed(self, name: str, text: str) -> tuple[User, str]:
        """With no name, the text begins with one. It may have spaces, and end in a colon."""
        if name:
            return self._room.named(name), text
        words, found = text.split(), []
        for count in range(1, min(len(words), MAX_NAME_WORDS) + 1):
            typed = " ".join(words[:count])
            plain = typed.rstrip(":,").strip('"')
            user = self._room.holder_of(plain)
            if user and (count == 1 or len(user.name.split()) == count):
                found.append((user, " ".join(words[count:])))
                if typed.endswith((":", '"')):
                    return found[-1]
        if len(found) > 1:
            both = " or ".join(user.name for user, _ in found)
            raise ApiError("unknown_user", f"that could be for {both}: put a colon after the name")
        return found[0] if found else (self._room.named("".join(words[:1])), "")

    def shout(self, presence: Presence, text: str) -> None:
        told = schema.Told("shout", presence.user.name, _checked(text))
        self._count(self._shouts, presence, f"{MAX_SHOUTS} shouts")
        self._send_to(self._room.everyone(), presence, told)

    def ignore(self, presence: Presence, name: str, *, ignored: bool) -> None:
        other = self._room.named(name)
        if other.id == presence.id:
            raise ApiError("wrong_state", "you cannot ignore yourself")
        if ignored and len(presence.ignored) >= MAX_IGNORED:
            raise ApiError("too_large", f"you ignore {MAX_IGNORED} people, which is the most")
        self._room.store.users.set_ignored(presence.id, other.id, ignored=ignored)
        presence.ignored = self._room.store.users.ignored_by(presence.id)

    def _send_to(self, hearers: list[Presence], speaker: Presence, told: schema.Told) -> None:
        for hearer in hearers:
            if hearer is not speaker and speaker.id not in hearer.ignored:
                hearer.send(told)

    def _count(self, limit: RateLimit, presence: Presence, what: str) -> None:
        if presence is not self._room.owner and limit.is_reached(presence.id, self._room.now):
            raise ApiError("too_large", f"at most {what} in {FLOOD_S:.0f} seconds: wait a little")
        limit.count(presence.id, self._room.now)

    # Letters

    def send_letter(self, presence: Presence, recipient: User, text: str) -> None:
        """Anyone may write to the owner. Other letters need a kept name at both ends."""
        room = self._room
        if recipient.id == COMPUTER.id:
            raise ApiError("declined", "the computer reads no letters")
        for user in () if recipient.kind == "owner" else (presence.user, recipient):
            if user.kind == "passing":
                why = f"letters need a kept name, and {user.name} has no password"
                raise ApiError("wrong_state", why)
        letter = schema.Letter(presence.user.name, room.date(), _checked(text))
        self._count(self._tells, presence, f"{MAX_TELLS} lines")
        self.keep_letter(presence.id, recipient, letter)

    def keep_letter(self, sender: str, recipient: User, letter: schema.Letter) -> None:
        store, name = self._room.store, recipient.name
        if sender in store.users.ignored_by(recipient.id):
            raise ApiError("declined", f"{name} takes no letters from you")
        held, _, unread = store.mail.counts(recipient.id, sender)
        if held >= (MAX_OWNERS_LETTERS if recipient.kind == "owner" else MAX_LETTERS):
            raise ApiError("too_large", f"{name}'s mailbox is full, so nothing was sent")
        if unread >= MAX_UNREAD_FROM_ONE * (10 if recipient.kind == "owner" else 1):
            why = f"{name} has {unread} unread letters from you, so nothing was sent"
            raise ApiError("too_large", why)
        store.mail.add(recipient.id, sender, letter)
        if reader := self._room.here(recipient.id):
            reader.take_letter(letter)

    def letters(self, presence: Presence, limit: int, offset: int) -> list[schema.Letter]:
        mail = self._room.store.mail
        letters = mail.letters(presence.id, limit, offset)
        if any(each.new for each in letters.values()):
            read = presence.id, min(letters), max(letters)
            self._room.attempt(("read", presence.id), lambda: mail.mark_read(*read))
        return list(letters.values())


def _checked(text: str) -> str:
    if len(text) > 2 * MAX_TEXT or len(line := clean_line(text)) > MAX_TEXT:
        raise ApiError("too_large", f"that is over {MAX_TEXT} characters, so nothing was sent")
    if not line:
        raise ApiError("invalid_params", "there is no text to send")
    return line
