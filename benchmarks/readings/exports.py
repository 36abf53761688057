"""Large simulated exports, for timing alone."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ml_core.sensors import simulator
from ml_core.tables.table import Table

COPIES = 7  # of a pump's six channels
PIECE_ROWS = 200_000


def rows(start_s: float, count: int, fault: str | None = None) -> Table:
    pumps = [
        simulator.simulate("pump", start_s, count, fault=fault, seed=seed) for seed in range(COPIES)
    ]
    names = tuple(f"{name} {n}" for n, pump in enumerate(pumps) for name in pump.channels)
    return Table(pumps[0].times_us, names, np.hstack([pump.values for pump in pumps]))


def write(path: Path, start_s: float, count: int, fault: str | None = None) -> Path:
    """A CSV of 42 channels at 1 Hz."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for done in range(0, count, PIECE_ROWS):
            table = rows(start_s + done, min(PIECE_ROWS, count - done), fault)
            columns = dict(zip(table.channels, table.values.T, strict=True))
            times = table.times_us.astype("M8[us]").astype("M8[s]")
            options = pyarrow.csv.WriteOptions(include_header=not done)
            pyarrow.csv.write_csv(pa.table({"time": times, **columns}), file, options)
    return path
