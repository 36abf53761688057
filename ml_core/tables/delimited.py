"""The cells of a text file, whatever its encoding, separator and line ends."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.tables import HEAD_ROWS, MAX_COLUMNS, MAX_LINE, stamps
from ml_core.tables.blocks import Block, Rows, too_wide
from ml_core.tables.numbers import is_number

SEPARATORS = "\t;|, "  # of two that do equally well, the first is taken
ENCODINGS = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251"),
    *("cp932", "gb18030", "cp949"),
]
SAMPLE_BYTES = 2**20
BLOCK_CHARACTERS = 2**22


class Delimited:
    has_lines = has_titles = True

    def __init__(self, path: Path) -> None:
        self.path, self.encoding = path, _encoding(path)
        with self._open() as file:
            lines = io.StringIO(_whole_lines(file, MAX_LINE)).readlines()[:HEAD_ROWS]
        self.separator = _separator(lines)
        self.head, self._starts = _rows(lines, self.separator, 1, strict=False)
        self.head = [[cell.strip() for cell in row] for row in self.head]

    def _open(self) -> "io.TextIOWrapper[io.BufferedReader]":
        return io.TextIOWrapper(self.path.open("rb"), self.encoding, errors="replace")

    def blocks(self, first: int, only: Sequence[int] = ()) -> Iterator[Block]:
        line, size = self._starts[first], self.path.stat().st_size
        with self._open() as file:
            for _skipped in islice(iter(file.readline, ""), line - 1):
                pass
            while text := _whole_lines(file, BLOCK_CHARACTERS):
                if text[-1] != "\n":
                    text = self._ended(text, first)
                lines = np.arange(line, line + text.count("\n"))
                done = min(file.buffer.tell() / size, 1)
                if columns := self._even_columns(text, len(lines), only):
                    yield Block(columns, lines, done)
                else:
                    rows, starts = _rows(io.StringIO(text).readlines(), self.separator, line)
                    yield Block.of(rows, starts, done)
                line += len(lines)

    def _ended(self, text: str, first: int) -> str:
        """A last line with too few cells was cut off, perhaps within a number."""
        cells = _rows([text[text.rfind("\n") + 1 :]], self.separator, 1, strict=False)[0][0]
        usual = min((len(row) for row in self.head[first:-1] if any(row[1:])), default=0)
        return (text[: text.rfind(self.separator)] if 1 < len(cells) < usual else text) + "\n"

    def _even_columns(self, text: str, count: int, only: Sequence[int]) -> list[pa.Array] | None:
        """The quick way, for lines that are one row each and equally wide."""
        if self.separator == " " or ('"' in text and f'{self.separator} "' in text):
            return None
        data = text.encode()
        width = len(_rows([text[: text.find("\n") + 1]], self.separator, 1, False)[0][0])
        names = [str(place) for place in range(width)]
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=[names[place] for place in only if place < width],
                ),
            )
            if len(table) == count:
                blank, found = pa.repeat("", count), set(table.column_names)
                return [table[name].combine_chunks() if name in found else blank for name in names]
        return None


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES)
    while len(sample) > SAMPLE_BYTES - 4096 and sample[-1] > 127:  # not within a character
        sample = sample[:-4]
    best = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS).best()
    if best is None:
        raise Refusal(_("it is not a table that Harken can read; save it as CSV, xlsx or Parquet"))
    return best.encoding


def _whole_lines(file: io.TextIOWrapper, size: int) -> str:
    text = file.read(size) + file.readline(MAX_LINE)
    if '"' in text and text.count('"') % 2:  # a quoted cell may go on in the next lines
        for _line in range(100):
            text += (more := file.readline(MAX_LINE))
            if not more or more.count('"') % 2:
                break
    if any(text.find("\n", at, at + MAX_LINE) < 0 for at in range(0, len(text) - MAX_LINE, 2**16)):
        raise Refusal(
            _("it has a line of over %(limit)d characters; export fewer columns")
            % {"limit": MAX_LINE}
        )
    # Marks left by joined files, by DOS and by power cuts.
    return text.replace("\ufeff", "").replace("\x1a", "").replace("\0", "")


def _separator(lines: list[str]) -> str:
    """The one that leaves most of the text in whole numbers and times."""
    filled = [line[:2000] for line in lines if line.strip()]
    sample = filled[:: max(len(filled) // 40, 1)]

    def merit(separator: str) -> int:
        rows = [_rows([line], separator, 1, strict=False)[0][0] for line in sample]
        cells = [cell.strip() for row in rows if len(row) > 1 for cell in row[:12]]
        return sum(len(cell) + 1 for cell in cells if is_number(cell) or stamps.kind(cell))

    return max(SEPARATORS, key=merit)


def _rows(
    lines: list[str], separator: str, first: int, strict: bool = True
) -> tuple[Rows, list[int]]:
    """The rows, and the line on which each starts."""
    if separator == " ":
        lines = [re.sub(r"^ +| +$", "", line) for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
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
