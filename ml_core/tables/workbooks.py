"""The cells of an xlsx workbook's one sheet of readings, as text."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice
from pathlib import Path

import python_calamine

from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.tables import (
    HEAD_ROWS,
    MAX_COLUMNS,
    MAX_SHEET_CELLS,
    MAX_WORKBOOK_BYTES,
    header,
)
from ml_core.tables.blocks import Block, Hints, Rows, shown, too_wide

BLOCK_CELLS = 2**19


class Workbook:
    separator, has_titles = "", True

    def __init__(self, path: Path) -> None:
        self._sheet = _only_sheet(path)
        self.head = _head(self._sheet)

    def blocks(self, first: int, hints: Hints) -> Iterator[Block]:
        rest = islice(self._sheet.iter_rows(), first, None)
        while rows := texts(islice(rest, BLOCK_CELLS // self._sheet.width)):
            lines = range(first + 1, (first := first + len(rows)) + 1)
            yield Block.of(rows, lines, min(first / self._sheet.height, 1))


def sheets(path: Path, *, merges: bool = False) -> Iterator[python_calamine.CalamineSheet]:
    """The visible ones. `merges` finds their merged cells, which takes a second reading."""
    try:
        _check_size(path)
        with path.open("rb") as file, python_calamine.load_workbook(file) as book:
            for about in book.sheets_metadata:
                is_table = about.typ == python_calamine.SheetTypeEnum.WorkSheet
                if is_table and about.visible == python_calamine.SheetVisibleEnum.Visible:
                    yield book.get_sheet_by_name(about.name, load_merged_cells=merges)
    except (python_calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise Refusal(_("it is damaged, or not a workbook; save it again as xlsx")) from None


def _check_size(path: Path) -> None:
    """A sheet is unpacked whole, as a rectangle that reaches to its farthest cell."""
    too_large = Refusal(_("it is too large for a workbook; save it as CSV or Parquet"))
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise too_large
        for name in archive.namelist():
            if "worksheets/" in name:
                height = width = 0
                with archive.open(name) as part:
                    while xml := part.read(2**22):
                        cells = re.findall(rb' r="([A-Z]{1,3})(\d{1,9})"', xml) or [(b"A", b"1")]
                        letters, rows = map(set, zip(*cells, strict=True))
                        height = max(height, *map(int, rows))
                        width = max(width, *map(_column_number, letters))
                if height * width > MAX_SHEET_CELLS:
                    raise too_large


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))


def _only_sheet(path: Path) -> python_calamine.CalamineSheet:
    """Sheets of notes or settings beside it do no harm."""
    found: dict[bool, list[python_calamine.CalamineSheet]] = {True: [], False: []}
    for sheet in sheets(path):
        if sheet.width > MAX_COLUMNS:
            raise too_wide()
        if sheet.height and (body := header.body_of(_head(sheet))):
            found[header.is_series(body)].append(sheet)
    best = found[True] or found[False]
    if not best:
        raise header.no_readings()
    if len(best) > 1:
        raise Refusal(
            _("the sheets %(one)s and %(other)s both hold readings; save each as a file of its own")
            % {"one": shown(best[0].name), "other": shown(best[1].name)}
        )
    return best[0]


def _head(sheet: python_calamine.CalamineSheet) -> Rows:
    return texts(islice(sheet.iter_rows(), HEAD_ROWS))


def texts(rows: Iterator[Sequence[object]]) -> Rows:
    return [[_text(cell) for cell in row] for row in rows]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        if cell.is_integer():
            return str(int(cell))
        # With an exponent, 1.234 cannot be taken for a thousand and more.
        return text if "e" in (text := repr(cell)) else f"{text}e0"
    if isinstance(cell, timedelta) and cell == timedelta(days=1):
        return "24:00:00"
    return str(cell).strip()
