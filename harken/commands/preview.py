"""`preview`: a table as Harken reads it."""

import csv
import io
import sys
from argparse import Namespace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ml_core.language import gettext as _
from ml_core.tables.files import TableFile
from ml_core.tables.table import US, Table


def run(args: Namespace) -> None:
    file = TableFile(args.file, args.timezone, args.date_order)
    units: dict[str, str] = {}
    for index, table in enumerate(file.tables()):
        if index == 0:
            sys.stdout.buffer.write(_header(table))
        sys.stdout.buffer.write(_rows(table))
        units |= table.units
    sys.stdout.flush()
    if units:
        listed = ", ".join(f"{name} [{unit}]" for name, unit in units.items())
        print(_("Units: %s.") % listed, file=sys.stderr)
    for note in file.notes:
        print(note, file=sys.stderr)


def _header(table: Table) -> bytes:
    # A spreadsheet would run a name that starts like a formula.
    names = [f"'{name}" if name[0] in "=+-@" else name for name in table.channels]
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(["time", *names])
    return line.getvalue().encode()


def _rows(table: Table) -> bytes:
    columns = [pa.array(values, mask=np.isnan(values)) for values in table.values.T]
    rows = io.BytesIO()
    pyarrow.csv.write_csv(
        pa.table([_times(table), *columns], ["time", *table.channels]),
        rows,
        pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"),
    )
    return rows.getvalue()


def _times(table: Table) -> pa.Array:
    if not table.timed:
        return pa.array(table.times_us // US)
    stamps = pa.array(table.times_us, pa.timestamp("us"))
    if not (table.times_us % US).any():
        stamps = stamps.cast(pa.timestamp("s"))
    written = pc.replace_substring(stamps.cast(pa.string()), " ", "T")
    return pc.binary_join_element_wise(written, "+00:00", "")
