"""A text file as pieces of whole lines in UTF-8, whatever its encoding and line ends."""

import codecs
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.tables import MAX_LINE

WIDE = ["utf_16", "utf_32"]  # known by their byte-order marks
ENCODINGS = ["utf_8", *WIDE, "cp1252"]
SAMPLE_BYTES = 2**20
QUOTED_BYTES = 2**16  # the most that a cell with line ends in it is waited for


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES)
    while len(sample) > SAMPLE_BYTES - 4096 and sample[-1] > 127:  # not within a character
        sample = sample[:-4]
    # The library ranks by how like prose a text looks, which in a table puts Â°C before °C.
    # With nothing to rank by, the first encoding that fits the whole sample wins.
    match = charset_normalizer.from_bytes(
        sample, cp_isolation=ENCODINGS, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    if match is None:
        raise Refusal(
            _("it is not a table that Harken can read; save it as CSV in UTF-8, xlsx or Parquet")
        )
    return match.encoding


def pieces(path: Path, encoding: str, size: int) -> Iterator[tuple[bytes, float]]:
    """With the share of the file read so far. Only the last may lack its line end."""
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    rest, total = b"", path.stat().st_size
    with path.open("rb") as file:
        while data := file.read(size):
            if encoding in WIDE or not data.isascii() or decoder.getstate()[0]:
                data = decoder.decode(data).replace("\ufeff", "").encode()
            for mark in (b"\0", b"\x1a"):  # left by power cuts and by DOS
                data = data.replace(mark, b"") if mark in data else data
            data = rest + data
            _check_lines(data)
            end = _last_row_end(data)
            rest = data[end:]
            if end:
                yield data[:end], min(file.tell() / total, 1)
    if rest:
        yield rest, 1


def _last_row_end(data: bytes) -> int:
    end = _line_start(data, len(data) - data.endswith(b"\r"))  # its \n may be still to come
    if b'"' in data and data.count(b'"', 0, end) % 2:
        opened = end
        while opened and end - opened < QUOTED_BYTES:
            before = _line_start(data, opened - 1)
            if data.count(b'"', before, opened) % 2:
                return before
            opened = before
    return end


def _line_start(data: bytes, place: int) -> int:
    start = data.rfind(b"\n", 0, place) + 1
    return max(start, data.rfind(b"\r", start, place) + 1)


def _check_lines(data: bytes) -> None:
    start = 0
    while len(data) - start > MAX_LINE:
        if (later := _line_start(data, start + MAX_LINE + 1)) <= start:
            raise Refusal(
                _("it has a line of over %(limit)d bytes; export fewer columns")
                % {"limit": MAX_LINE}
            )
        start = later
