"""The state folder's small databases."""

import sqlite3
from pathlib import Path


def connect(path: Path, schema: str, *, durable: bool) -> sqlite3.Connection:
    """A `durable` one has each commit on the disk. The other may lose its last to a power cut."""
    connection = sqlite3.connect(path, timeout=30, isolation_level="IMMEDIATE")
    connection.executescript(
        f"PRAGMA journal_mode=WAL; PRAGMA journal_size_limit={2**22};"
        f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}; {schema}"
    )
    return connection
