"""A study's findings, in Markdown: printed as they come, and kept for the manual."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple


class Part(NamedTuple):
    markdown: str
    picture: tuple[str, str] | None = None  # its file's name, and its SVG


_recordings: list[list[Part]] = []


@contextmanager
def recorded() -> Iterator[list[Part]]:
    _recordings.append([])
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()


def add(part: Part) -> None:
    if not part.picture:
        print(f"\n{part.markdown}", flush=True)
    for parts in _recordings:
        parts.append(part)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
    add(Part("\n".join([f"{title}:", "", *lines])))


def share(flags: Sequence[bool]) -> str:
    return f"{100 * sum(flags) / len(flags):.1f}%"
