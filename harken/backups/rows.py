"""Rows in a form that is the same for every database: gzipped MessagePack, column by column.

It is a run of plain values with no lists or maps, so that little input cannot become much memory.
"""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from itertools import chain, islice
from types import NoneType
from typing import Any

import msgpack
from django.utils.translation import gettext as _

from harken.backups.archive import damaged
from ml_core.errors import Refusal

Column = Sequence[Any]

MOST_ROWS = 5000
USUAL_BYTES, MOST_BYTES = 16 * 2**20, 128 * 2**20  # of one member, unpacked
TYPES = {
    "AutoField": int,
    "BinaryField": bytes,
    "BooleanField": bool,
    "CharField": str,
    "DateField": str,
    "DateTimeField": datetime,
    "FloatField": float,
    "GenericIPAddressField": str,
    "IntegerField": int,
    "JSONField": str,
    "TextField": str,
}


def kind_of(field: Any) -> str:
    """Its key in TYPES."""
    while field.is_relation:
        field = field.target_field
    return re.sub("Positive|Small|Big", "", field.get_internal_type())


def pack(rows: Sequence[Sequence[Any]], fields: Sequence[Any]) -> Iterator[bytes]:
    """Rows as a cursor gives them, in as many members as their size needs."""
    columns = map(_portable, zip(*rows, strict=True), fields)
    values = list(chain.from_iterable(columns))
    packer = msgpack.Packer(datetime=True)
    # A list is packed in one call, and its values follow its header.
    content = packer.pack(values)[len(packer.pack_array_header(len(values))) :]
    if len(content) > USUAL_BYTES and len(rows) > 1:
        yield from pack(rows[: len(rows) // 2], fields)
        yield from pack(rows[len(rows) // 2 :], fields)
    elif len(content) > MOST_BYTES:
        why = _("a row of %(table)s is larger than %(size)d MiB.")
        raise Refusal(why % {"table": fields[0].model._meta.db_table, "size": MOST_BYTES >> 20})
    else:
        yield gzip.compress(content, compresslevel=1, mtime=0)


def unpack(packed: bytes, fields: Sequence[Any]) -> list[Column]:
    """Columns whose values have their fields' types."""
    inflater = zlib.decompressobj(wbits=31)
    unpacker = msgpack.Unpacker(
        timestamp=3, max_buffer_size=MOST_BYTES, max_array_len=0, max_map_len=0, max_ext_len=12
    )
    try:
        unpacker.feed(content := inflater.decompress(packed, MOST_BYTES + 1))
        values = list(islice(unpacker, MOST_ROWS * len(fields)))
    except (zlib.error, ValueError, OverflowError, msgpack.UnpackException):
        raise damaged() from None
    count, odd = divmod(len(values), len(fields))
    if odd or not count or not inflater.eof or unpacker.tell() < len(content):
        raise damaged()
    columns: list[Column] = [values[i : i + count] for i in range(0, len(values), count)]
    for column, field in zip(columns, fields, strict=True):
        if not set(map(type, column)) <= {TYPES[kind_of(field)], NoneType}:
            raise damaged()
    return columns


def for_sqlite(column: Column, field: Any) -> Column:
    if kind_of(field) == "DateTimeField":
        return [time and str(time).removesuffix("+00:00") for time in column]  # as Django has it
    return column


def _portable(column: Column, field: Any) -> Column:
    kind = kind_of(field)
    if kind == "DateTimeField":  # both databases give UTC, but SQLite does not say so
        return [time and time.replace(tzinfo=UTC) for time in column]
    if kind == "DateField":
        return [day and date.isoformat(day) for day in column]
    return column
