"""An example as a file of its own, for a folder of examples."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import soundfile
from pyarrow.parquet import ParquetWriter

from ml_core.examples import Example, Span, canonical
from ml_core.folders import SOUND_SUFFIXES
from ml_core.photos import formats
from ml_core.results import Kind
from ml_core.tables.header import split_unit
from ml_core.tables.table import Readings

BLOCK_FRAMES = 2**16
WHOLE_NUMBERS = ("PCM_16", "PCM_24", "PCM_32")
ROUND_BRACKETS = str.maketrans("[]", "()")


def as_file(example: Example, kind: str, scratch: Path) -> tuple[Path, str] | None:
    """The file and its suffix, or None if there is no data. A whole capture is its own file."""
    source, span = example.source, example.span
    if kind == Kind.PHOTO:
        return source, f".{formats.of(formats.head(source)).lower()}"
    if kind == Kind.SOUND:
        return _clip(source, span, scratch)
    return (scratch, ".parquet") if _table(source, span, scratch) else None


def _clip(source: Path, span: Span | None, target: Path) -> tuple[Path, str]:
    with soundfile.SoundFile(source) as file:
        first, last = (round(at * file.samplerate) for at in span) if span else (0, file.frames)
        if first <= 0 and last >= file.frames:
            suffix = f".{file.format.lower()}"
            return source, suffix if suffix in SOUND_SUFFIXES else ".wav"
        # A WAV of floats is stamped with the time, so it would be a new file at each export.
        form = ("WAV", file.subtype) if file.subtype in WHOLE_NUMBERS else ("RF64", "FLOAT")
        dtype = "int32" if file.subtype in WHOLE_NUMBERS else "float32"
        file.seek(first)
        with soundfile.SoundFile(
            target, "w", file.samplerate, file.channels, form[1], format=form[0]
        ) as cut:
            for block in file.blocks(BLOCK_FRAMES, frames=last - first, dtype=dtype):
                cut.write(block)
    return target, ".wav"


def _table(source: Readings, span: Span | None, target: Path) -> bool:
    """Parquet keeps every digit, and no spreadsheet takes a name in it for a formula."""
    columns: dict[str, tuple[str, str]] = {}
    for table in source.tables(span):
        for name in table.channels:
            columns.setdefault(canonical(name), (name, table.units.get(name, "")))
    if not columns:
        return False
    headings = [(_heading(*column), pa.float64()) for column in columns.values()]
    schema = pa.schema([("time", pa.timestamp("us", "UTC")), *headings])
    with ParquetWriter(target, schema, compression="zstd") as writer:
        for table in source.tables(span):
            values = table.columns([name for name, _unit in columns.values()])
            arrays = [pa.array(each, mask=np.isnan(each)) for each in values.T]
            writer.write_table(pa.table([table.times_us, *arrays], schema=schema))
    return True


def _heading(name: str, unit: str) -> str:
    """Empty brackets keep the end of a name from being read as its unit."""
    plain = not unit and split_unit(name)[0] == name
    return name if plain else f"{name} [{unit.translate(ROUND_BRACKETS)}]"
