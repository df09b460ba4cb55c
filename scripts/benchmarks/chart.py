"""Draws each program's share of the line against the bit error rate, as SVG."""

import math
from collections.abc import Iterator

from benchmarks.rig import Row, spell_rate

WIDTH, HEIGHT = 680, 380
LEFT, RIGHT, TOP, BOTTOM = 60, 650, 60, 320
CLEAN_AT = 1e-6  # where a rate of 0 stands on the logarithmic axis
NOISIEST = 1e-2
# A colour and a dash pattern, so that the lines also differ in grey.
STYLES = {"teled": ("#0072b2", "none"), "ZMODEM": ("#d55e00", "7 4"), "Kermit": ("#009e73", "2 4")}
TITLE = "Share of a 9600 baud line that carries the text"


def _x(ber: float) -> float:
    along = math.log(max(ber, CLEAN_AT) / CLEAN_AT) / math.log(NOISIEST / CLEAN_AT)
    return round(LEFT + along * (RIGHT - LEFT), 1)


def _y(share: float) -> float:
    return round(BOTTOM - share * (BOTTOM - TOP), 1)


def _text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{more}>{words}</text>'


def _axes() -> Iterator[str]:
    yield _text(LEFT, 24, TITLE, "start", ' font-size="16" font-weight="bold"')
    for share in (0, 0.2, 0.4, 0.6, 0.8, 1):
        yield f'<path d="M{LEFT} {_y(share)}H{RIGHT}" stroke="#ddd"/>'
        yield _text(LEFT - 10, _y(share) + 4, f"{share:.1f}", "end")
    for ber in (0, 1e-5, 1e-4, 1e-3, 1e-2):
        yield _text(_x(ber), BOTTOM + 22, spell_rate(ber) if ber else "clean")
    yield _text((LEFT + RIGHT) / 2, BOTTOM + 46, "Bit error rate. A hollow mark: it gave up.")


def _curve(place: int, name: str, shares: dict[float, float]) -> Iterator[str]:
    colour, dashes = STYLES[name]
    pen = f'fill="none" stroke="{colour}" stroke-width="2.5" stroke-dasharray="{dashes}"'
    points = " ".join(f"{_x(ber)},{_y(share)}" for ber, share in shares.items())
    yield f'<polyline points="{points}" {pen}/>'
    for ber, share in shares.items():
        # Hollow marks differ in size, or one would hide another.
        mark = f'r="3" fill="{colour}"' if share else f'r="{1 + 3 * place}" fill="none"'
        yield f'<circle cx="{_x(ber)}" cy="{_y(share)}" {mark} stroke="{colour}"/>'
    key = LEFT + 120 * place
    yield f'<path d="M{key} 42h30" {pen}/>'
    yield _text(key + 38, 46, name, "start")


def draw(rows: list[Row]) -> str:
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        f"<title>{TITLE}</title>",
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        *_axes(),
    ]
    for place, name in enumerate(STYLES):
        charted = (row for row in rows if row.ber is not None and name in row.shares)
        if shares := {row.ber or 0: row.shares[name] for row in charted}:
            parts += _curve(place, name, shares)
    return "\n".join([*parts, "</svg>\n"])
