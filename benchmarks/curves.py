"""Curves between 0 and 1, with their intervals, as a small SVG for the docs."""

from collections.abc import Iterator, Mapping, Sequence

Curves = Mapping[str, Sequence[tuple[float, float, float]]]  # x, y and half of y's interval
WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 380, 290, 52, 360, 34, 244
PENS = (("#1763c6", "none"), ("#545e6a", "5 4"))


def svg(panels: Mapping[str, Curves], across: str, up: str) -> str:
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH * len(panels)} {HEIGHT}"'
        ' font-family="sans-serif" font-size="12" text-anchor="middle">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for number, (title, curves) in enumerate(panels.items()):
        lines += [
            f'<g transform="translate({number * WIDTH})">',
            f'<text x="{(LEFT + RIGHT) / 2}" y="20" font-weight="bold">{title}</text>',
            f'<text x="{(LEFT + RIGHT) / 2}" y="{BOTTOM + 36}">{across}</text>',
            f'<text transform="translate(14 {(TOP + BOTTOM) / 2}) rotate(-90)">{up}</text>',
            *_panel(curves),
            "</g>",
        ]
    return "\n".join([*lines, "</svg>\n"])


def _panel(curves: Curves) -> Iterator[str]:
    ticks = sorted({x for points in curves.values() for x, _y, _half in points})

    def left(x: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * x / ticks[-1], 1)

    def top(y: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * y, 1)

    for y in (0, 0.25, 0.5, 0.75, 1):
        yield f'<path d="M{LEFT} {top(y)}H{RIGHT}" stroke="#d0d5db"/>'
        yield f'<text x="{LEFT - 18}" y="{top(y) + 4}">{y}</text>'
    yield from (f'<text x="{left(x)}" y="{BOTTOM + 18}">{x}</text>' for x in ticks)
    for row, ((name, points), (colour, dashes)) in enumerate(
        zip(curves.items(), PENS, strict=True)
    ):
        line = "L".join(f"{left(x)} {top(y)}" for x, y, _half in points)
        bars = "".join(f"M{left(x)} {top(y - half)}V{top(y + half)}" for x, y, half in points)
        key, pen = BOTTOM - 34 + 18 * row, f'fill="none" stroke="{colour}" stroke-width="2"'
        yield f'<path d="M{line}M{RIGHT - 120} {key}h28" {pen} stroke-dasharray="{dashes}"/>'
        yield f'<path d="{bars}" {pen}/>'
        yield f'<text x="{RIGHT - 86}" y="{key + 4}" text-anchor="start">{name}</text>'
