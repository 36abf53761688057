"""Rows among the readings that are none: remarks, repeated headers, totals and a footer."""

from dataclasses import dataclass, field

import numpy as np

from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.tables import vocabulary
from ml_core.tables.blocks import BadRow, Block, Rows, as_text, distinct, matching, shown
from ml_core.tables.header import cell
from ml_core.tables.layout import Layout

FOOTER_ROWS = 10
A_NUMBER = r"^\s*[-+]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?\s*$"


@dataclass
class Strays:
    """Judges block after block. A `BadRow` from here holds a line of the file."""

    header: list[str]
    above: Rows  # the readings; it comes again where a file was appended
    layout: Layout
    skipped: int = 0  # those that held numbers
    _footer: list[BadRow] = field(default_factory=list)  # faults, if readings follow them

    def check(self, block: Block, timed: np.ndarray) -> None:
        """Rows with no time are passed over, but a reading is never dropped."""
        last_timed = np.flatnonzero(timed).max(initial=-1)
        if self._footer and last_timed >= 0:
            raise self._footer[0]
        if not len(rows := np.flatnonzero(~timed)):
            return
        rest = block.take(rows)
        numeric = np.zeros(len(rows), bool)
        for column in self.layout.values:
            numeric |= matching(as_text(rest.column(column.place)), A_NUMBER)
        for row in rows[numeric & ~self._headers(rest)]:
            texts = [str(column[row].as_py() or "").strip() for column in block.columns]
            if any(list(filter(None, texts)) == list(filter(None, title)) for title in self.above):
                continue
            self.skipped += 1
            if any(map(vocabulary.SUMMARY.match, texts[:3])):
                continue
            time = " ".join(cell(texts, column.place) for column in self.layout.time).strip()
            cause = (
                _("%s is not a date and time; correct or remove this row") % shown(time)
                if time
                else _("these readings have no time; give it, or remove this row")
            )
            self._footer.append(BadRow(block.lines[row], cause))
            if row < last_timed or time[:1].isdigit() or len(self._footer) > FOOTER_ROWS:
                raise self._footer[0]

    def removed(self, block: Block) -> Block:
        """In a table with no times, where every other row counts."""
        first = block.column(0)
        if not len(rows := np.flatnonzero(~matching(as_text(first), A_NUMBER))):
            return block
        rest = block.take(rows)
        texts, which = distinct(rest.column(0))
        totals = [bool(vocabulary.SUMMARY.fullmatch(text.strip(".:"))) for text in texts]
        total = np.array(totals)[which]
        filled = np.zeros(len(rows), bool)
        for cells in rest.columns[len(self.header) > 1 :]:
            filled |= matching(as_text(cells), r"\S")
        filled |= np.array([text.lower() in vocabulary.SWITCH for text in texts])[which]
        self.skipped += int(total.sum())
        dropped = rows[total | self._headers(rest) | ~filled]
        return block.take(np.delete(np.arange(len(block)), dropped))

    def _headers(self, block: Block) -> np.ndarray:
        """(row,) which repeat the header. Where files were joined, the columns must agree."""
        names = [canonical(text) for text in self.header]
        own = {names[column.place] for column in self.layout.time or self.layout.values} - {""}
        found = np.zeros(len(block), bool)
        for cells in block.columns:
            texts, which = distinct(cells)
            found |= np.array([canonical(text) in own for text in texts], bool)[which]
        for row in np.flatnonzero(found):
            texts = [canonical(str(as_text(column[row : row + 1])[0])) for column in block.columns]
            if sum(map(bool, texts)) > 1 and "\t".join(texts).rstrip() != "\t".join(names).rstrip():
                cause = _("the columns change here; save each part as a file of its own")
                raise BadRow(block.lines[row], cause)
        return found
