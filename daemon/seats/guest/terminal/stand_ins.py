"""What a guest's terminal is sent in place of characters that it lacks."""

import wcwidth

from teled.daemon.screen.rows import to_ascii
from teled.daemon.seats.guest.terminal.charsets import ASCII, CP437, UTF8

# The PC's own arrows and circles have the codes of control characters, so they cannot be sent.
# 0x9B (a cent) begins an escape sequence on some terminals, and 0xFF is Telnet's escape.
_PC_STAND_INS = str.maketrans("╭╮╰╯━┃┏┓┗┛┣┫┳┻╋●○▲▼♦×¢\xa0", "┌┐└┘═║╔╗╚╝╠╣╦╩┼■o^v■xc ")


def nearest(text: str, charset: str) -> str:
    """Printable text as the character set can show it, at the same width."""
    if charset == UTF8 or text.isascii():
        return text
    if charset == ASCII:
        return to_ascii(text)
    clusters = wcwidth.iter_graphemes(text.translate(_PC_STAND_INS))
    return "".join(each if _is_in_cp437(each) else to_ascii(each) for each in clusters)


def _is_in_cp437(cluster: str) -> bool:
    return len(cluster.encode(CP437, "ignore")) == len(cluster)
