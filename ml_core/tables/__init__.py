"""Reading tables as plants save them.

`files.TableFile` is the way in, and `reading.Reading` takes a file to `table.Table`s in five steps:

1. Cells. `delimited` (through `text`), `workbooks` or `parquet` gives the first rows as text, and
   then all rows in `blocks`.
2. Meaning, from the first rows. `header` finds the names and units, `columns` the time, and
   `layout` what each other column is for. `vocabulary` holds the words that they go by.
3. Times, block after block. `timeline` reads them with `times` and `stamps`, takes them to UTC with
   `zones`, and hands rows with no time to `strays`.
4. Readings. `parts` reads them with `numbers`, blanks those that `flags` condemn, and fills
   `channels`. `mixtures` refuses rows of several machines.
5. Order. `ordering` sorts the pieces, on disk if there are several.

`records` reads posted rows with `times`, `zones`, `numbers` and `channels`.
`logs` reads alarm and maintenance logs with the same cells, header and times, and `log_columns`.
"""

SUFFIXES = frozenset({".csv", ".tsv", ".xlsx", ".xlsm", ".parquet"})

MAX_CHANNELS = 2000
MAX_COLUMNS = 3 * MAX_CHANNELS  # each channel may have a time and a quality of its own
MAX_NAME = 200  # characters
MAX_UNIT = 40
MAX_LINE = 2**20
MAX_WORKBOOK_BYTES = 256 * 2**20  # unpacked
MAX_SHEET_CELLS = 8_000_000
FIRST_YEAR, LAST_YEAR = 1970, 2099

HEAD_ROWS = 1000  # the header, and the first readings, lie within these
CHUNK_ROWS = 2**16
CHUNK_CELLS = 2**22
