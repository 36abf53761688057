"""A workbook's sheets, which for a list of machines need hold no number."""

import zipfile
import zlib
from pathlib import Path

import python_calamine
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.tables import workbooks
from ml_core.tables.blocks import Rows


def sheets(path: Path) -> dict[str, Rows]:
    """The visible ones, by name."""
    try:
        workbooks._check_size(path)
        with path.open("rb") as file, python_calamine.load_workbook(file) as book:
            found = [
                book.get_sheet_by_name(about.name, load_merged_cells=True)
                for about in book.sheets_metadata
                if about.typ == python_calamine.SheetTypeEnum.WorkSheet
                and about.visible == python_calamine.SheetVisibleEnum.Visible
            ]
            return {sheet.name: _rows(sheet) for sheet in found}
    except (python_calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise Refusal(_("it is damaged, or not a workbook; save it again as xlsx")) from None


def _rows(sheet: python_calamine.CalamineSheet) -> Rows:
    """A cell that is merged down several rows, as an area often is, stands in each of them."""
    rows = workbooks._texts(iter(sheet.to_python(skip_empty_area=False)))
    for (top, column), (bottom, _right) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows
