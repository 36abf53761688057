"""A channel's values as the smallest Parquet column that gives them back exactly."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

MOST_DECIMALS = 9
LARGEST_WHOLE = 2**53  # that a float holds exactly
GLANCE = 64  # values, which rule out most choices before all are tried


class Column(NamedTuple):
    field: pa.Field
    array: pa.Array
    encoding: str


def packed(name: str, values: np.ndarray) -> Column:
    """Sensors report a few decimals and change little, so steps in whole numbers are small."""
    for decimals in range(MOST_DECIMALS + 1):
        scale = 10**decimals
        if _whole(values[:GLANCE], scale) is None or (whole := _whole(values, scale)) is None:
            continue
        array = pa.array(whole, pa.int64(), from_pandas=True)  # NaN becomes null
        field = pa.field(name, array.type, metadata={"divisor": str(scale)})
        return Column(field, array, "DELTA_BINARY_PACKED")
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)  # what most PLCs measure in
    array = pa.array(single if np.array_equal(single, values, equal_nan=True) else values)
    return Column(pa.field(name, array.type), array, "PLAIN")


def unpacked(field: pa.Field, array: pa.ChunkedArray) -> np.ndarray:
    divisor = int((field.metadata or {}).get(b"divisor", 1))
    return array.to_numpy().astype(np.float64, copy=False) / divisor


def _whole(values: np.ndarray, scale: int) -> np.ndarray | None:
    whole = np.rint(values.clip(-LARGEST_WHOLE, LARGEST_WHOLE) * scale)
    exact = (whole / scale == values) & (np.abs(whole) < LARGEST_WHOLE)
    return whole if (exact | np.isnan(values)).all() else None
