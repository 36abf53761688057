"""The cells of a text file, whatever its separator."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.tables import HEAD_ROWS, MAX_COLUMNS, MAX_LINE, stamps, text
from ml_core.tables.blocks import Block, Hints, Rows, too_wide
from ml_core.tables.numbers import is_number

SEPARATORS = "\t;|, "  # of two that do equally well, the first is taken
BLOCK_BYTES = 2**22


class Delimited:
    has_titles = True

    def __init__(self, path: Path, separators: str = SEPARATORS) -> None:
        self.path, self.encoding = path, text.encoding_of(path)
        lines: list[bytes] = []
        for data, _done in text.pieces(path, self.encoding, MAX_LINE):
            lines += data.splitlines(keepends=True)[: HEAD_ROWS - len(lines)]
            if len(lines) == HEAD_ROWS or sum(map(len, lines)) > MAX_LINE:
                break
        self.separator = _separator(lines, separators)
        rows, self._starts = _rows(lines, self.separator, 1, strict=False)
        self.head = [list(map(str.strip, row)) for row in rows]

    def blocks(self, first: int, hints: Hints) -> Iterator[Block]:
        line = self._starts[first]
        above = line - 1
        for data, done in text.pieces(self.path, self.encoding, BLOCK_BYTES):
            if above:
                skipped = data.splitlines(keepends=True)[:above]
                data, above = data[sum(map(len, skipped)) :], above - len(skipped)
            if not data:
                continue
            if not data.endswith((b"\n", b"\r")):
                data = self._ended(data, first)
            columns = self._even_columns(data, hints)
            if not columns and hints.numbers:
                columns = self._even_columns(data, Hints(hints.only))
            if columns:
                yield Block(columns, np.arange(line, line := line + len(columns[0])), done)
            else:
                lines = data.splitlines(keepends=True)
                yield Block.of(*_rows(lines, self.separator, line), done)
                line += len(lines)

    def _ended(self, data: bytes, first: int) -> bytes:
        """A last line with too few cells was cut off, perhaps within a number."""
        cells = len(_cells(data.splitlines()[-1], self.separator))
        if 1 < cells < min((len(row) for row in self.head[first:-1] if any(row[1:])), default=0):
            data = data[: data.rfind(self.separator.encode())]
        return data + b"\n"

    def _even_columns(self, data: bytes, hints: Hints) -> list[pa.Array] | None:
        """The quick way, for lines that are one row each and equally wide."""
        quoted = b'"' in data
        if self.separator == " " or (quoted and f'{self.separator} "'.encode() in data):
            return None
        width = len(
            _cells(re.split(rb"[\r\n]", data[: MAX_LINE + 1], maxsplit=1)[0], self.separator)
        )
        names = [str(place) for place in range(width)]
        kinds = dict.fromkeys(names, pa.string()) | {str(n): pa.float64() for n in hints.numbers}
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=kinds,
                    decimal_point=hints.mark,
                    null_values=["", *hints.words],
                    include_columns=[names[place] for place in hints.only if place < width],
                ),
            )
        except pa.ArrowInvalid:
            return None
        if quoted and len(table) != len(data.splitlines()):
            return None
        blank, found = pa.repeat("", len(table)), dict(zip(table.column_names, table, strict=True))
        return [found[name].combine_chunks() if name in found else blank for name in names]


def _cells(line: bytes, separator: str) -> list[str]:
    return _rows([line], separator, 1, strict=False)[0][0]


def _separator(lines: list[bytes], separators: str) -> str:
    """The one that leaves most of the text in whole numbers and times."""
    filled = [line[:2000] for line in lines if line.strip()]
    sample = filled[:: max(len(filled) // 40, 1)]

    def merit(separator: str) -> int:
        rows = [_cells(line, separator) for line in sample]
        cells = [cell.strip() for row in rows if len(row) > 1 for cell in row[:12]]
        return sum(len(cell) + 1 for cell in cells if is_number(cell) or stamps.kind(cell))

    return max(separators, key=merit)


def _rows(
    lines: list[bytes], separator: str, first: int, strict: bool = True
) -> tuple[Rows, list[int]]:
    """The rows, and the line on which each starts."""
    texts = (line.decode(errors="replace") for line in lines)
    if separator == " ":
        texts = (line.strip() for line in texts)
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=strict)
    rows, starts = [], [first]
    try:
        for row in reader:
            rows.append(row or [""])
            starts.append(first + reader.line_num)
    except csv.Error:
        raise Refusal(
            _("line %(line)d: a quotation mark is not closed, or a cell is too long; correct it")
            % {"line": starts[-1]}
        ) from None
    if max(map(len, rows), default=0) > MAX_COLUMNS:
        raise too_wide()
    return rows, starts[:-1]
