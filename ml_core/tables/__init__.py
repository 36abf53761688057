"""Reading tables as plants save them."""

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
