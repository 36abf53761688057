"""CSV that is safe to open in a spreadsheet, sent as it is made."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from functools import lru_cache
from itertools import islice
from math import isfinite

from django.utils import timezone

from harken.downloads import Download

Row = Sequence[object]

ROWS_AT_ONCE = 1000
# Where a cell may begin: a spreadsheet that splits at semicolons or tabs overlooks the quotes.
# East Asian ones take the full-width signs for a formula as well.
FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s\0"]*+[-+=@\uff0d\uff0b\uff1d\uff20])""")


class Sheet(Download):
    def __init__(self, name: str, rows: Iterable[Row]) -> None:
        file = f"harken-{name}-{timezone.localtime():%Y-%m-%d-%H%M}.csv"
        super().__init__(file, encoded(rows), "text/csv; charset=utf-8")


def encoded(rows: Iterable[Row]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8  # without it, Excel reads the file in the computer's own code page
    rows, zone = iter(rows), timezone.get_default_timezone()
    while some := list(islice(rows, ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text).writerows([_cell(value, zone) for value in row] for row in some)
        yield text.getvalue().encode()


def timed(heading: str) -> str:
    """The heading of a column of times, which a spreadsheet reads only without their zone."""
    return f"{heading} ({timezone.get_default_timezone_name()})"


def _cell(value: object, zone: tzinfo) -> object:
    match value:
        case None | int():
            return value
        case float():
            return round(value, 4) if isfinite(value) else None
        case datetime():
            return value.astimezone(zone).isoformat(" ")[:19]
    return _defused(str(value))


@lru_cache(maxsize=4096)  # most cells are names, and repeat
def _defused(text: str) -> str:
    return FORMULA.sub(r"\1'", text)
