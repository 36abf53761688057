"""A workbook's sheets, which for a list of machines need hold no number."""

from pathlib import Path

import python_calamine

from ml_core.tables import workbooks
from ml_core.tables.blocks import Rows


def sheets(path: Path) -> dict[str, Rows]:
    """The visible ones, by name."""
    return {sheet.name: _rows(sheet) for sheet in workbooks.sheets(path, merges=True)}


def _rows(sheet: python_calamine.CalamineSheet) -> Rows:
    """A cell that is merged down several rows, as an area often is, stands in each of them."""
    rows = workbooks.texts(iter(sheet.to_python(skip_empty_area=False)))
    for (top, column), (bottom, _right) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows
