"""A block's rows on disk and in the database, and back."""

import io
import uuid
import zlib
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from django.conf import settings
from safetensors import numpy as safetensors

from ml_core.examples import Span, canonical
from ml_core.tables.table import US, Table
from plant import columns, files
from plant.models import Block

ROW_GROUP = 8192  # the least that is read from a file
OUTLINE_ROWS = 256  # that one lowest and one highest value stand for


def loose(table: Table) -> Block:
    """An unsaved block that holds its rows itself. The table must be in time order."""
    return _block(table, content=_packed(table.times_us, table.values))


def filed(table: Table, folder: Path) -> Block:
    """An unsaved block whose rows are in a new file, which is on the disk when this returns."""
    times = pa.array(table.times_us, pa.timestamp("us", "UTC"))
    by_channel = np.ascontiguousarray(table.values.T)
    # A channel may be named anything, `time` included, so its place makes the name unique.
    packed = [
        columns.Column(pa.field("time", times.type), times, "DELTA_BINARY_PACKED"),
        *(columns.packed(f"{i} {name}", by_channel[i]) for i, name in enumerate(table.channels)),
    ]
    content = io.BytesIO()
    pq.write_table(
        pa.table([c.array for c in packed], schema=pa.schema(c.field for c in packed)),
        content,
        row_group_size=ROW_GROUP,
        compression="zstd",
        use_dictionary=False,
        write_statistics=["time"],
        column_encoding={c.field.name: c.encoding for c in packed},
    )
    path = folder / f"{uuid.uuid4().hex}.parquet"
    files.write(path, content.getbuffer())

    firsts = np.arange(0, len(table), OUTLINE_ROWS)
    lasts = np.minimum(firsts + OUTLINE_ROWS, len(table)) - 1
    extremes = [pick.reduceat(by_channel, firsts, axis=1).T for pick in (np.fmin, np.fmax)]
    outline = _packed(table.times_us[np.r_[firsts, lasts]], np.vstack(extremes))
    return _block(table, file=str(path.relative_to(settings.READINGS_DIR)), content=outline)


def read(block: Block, span: Span | None = None, keys: Collection[str] | None = None) -> Table:
    """Its rows within a span, of all channels or of those with some keys."""
    if not block.file:
        return unpacked(block, keys).within(span)
    places = _places(block, keys)
    first_us, last_us = (round(s * US) for s in span or (block.start_s, block.end_s))
    with pq.ParquetFile(block.path) as file:
        times = [file.metadata.row_group(i).column(0) for i in range(file.num_row_groups)]
        groups = [
            i
            for i, time in enumerate(times)
            if time.statistics.max_raw >= first_us and time.statistics.min_raw <= last_us
        ]
        names = file.schema_arrow.names
        found = file.read_row_groups(groups, ["time", *(names[1 + place] for place in places)])
    values = np.empty((len(places), len(found)))
    for row in range(len(places)):
        values[row] = columns.unpacked(found.field(1 + row), found.column(1 + row))
    channels = tuple(block.channels[place] for place in places)
    return Table(found["time"].cast(pa.int64()).to_numpy(), channels, values.T).within(span)


def unpacked(block: Block, keys: Collection[str] | None = None) -> Table:
    """A loose block's rows. Of a file, rows that hold its extremes, in no order."""
    arrays = safetensors.load(zlib.decompress(block.content))
    if keys is None and all(block.channels):
        return Table(arrays["times_us"], tuple(block.channels), arrays["values"].T)
    places = _places(block, keys)
    channels = tuple(block.channels[place] for place in places)
    return Table(arrays["times_us"], channels, arrays["values"][places].T)


def _places(block: Block, keys: Collection[str] | None) -> list[int]:
    named = enumerate(block.channels)
    return [i for i, name in named if name and (keys is None or canonical(name) in keys)]


def _packed(times_us: np.ndarray, values: np.ndarray) -> bytes:
    arrays = {"times_us": times_us, "values": values.T}
    content = safetensors.save({name: np.ascontiguousarray(a) for name, a in arrays.items()})
    return zlib.compress(content, level=1)


def _block(table: Table, **fields: object) -> Block:
    start_s, end_s = table.span
    return Block(
        start_s=start_s, end_s=end_s, rows=len(table), channels=list(table.channels), **fields
    )
