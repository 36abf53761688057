"""The database as it stood at one moment, read without holding up its writers."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections

from harken.backups import rows
from harken.backups.manifest import Contents
from harken.backups.schema import Schema, Table

AT_A_TIME = 100  # rows, since each may hold arrays or pictures
BEGIN = {
    "sqlite": "BEGIN DEFERRED",
    "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
}
# By folder: a table, the newest of its columns that is needed, and how to count the files it names.
NAMED = {
    "captures": (
        "plant_capture",
        "cleared",
        "count(DISTINCT sha256)",
        "NOT cleared AND sha256 <> ''",
    ),
    "readings": ("plant_block", "file", "count(*)", "file <> ''"),
    "models": ("detection_modelversion", "folder_name", "2 * count(*)", "true"),
}


@contextmanager
def taken() -> Iterator[Any]:
    """A connection of its own, since Django's transactions take SQLite's lock for writing."""
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as database:
        with database.cursor() as cursor:
            cursor.execute(BEGIN[database.vendor])
        yield database
        database.rollback()


def contents(database: Any, table: Table) -> Contents:
    with database.cursor() as cursor:
        cursor.execute(f"SELECT count(*) FROM {database.ops.quote_name(table.name)}")
        [count], last = cursor.fetchone(), None
        if table.serial and database.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table.name])
            [last] = cursor.fetchone()
        elif table.serial:
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(query, [table.name, table.serial])
            [last] = cursor.fetchone()
    return Contents(list(table.fields), count, last or 0)


def files_named(database: Any, known: Schema) -> Counter[str]:
    named = Counter[str]()
    with database.cursor() as cursor:
        for folder, (table, column, count, condition) in NAMED.items():
            if table in known.tables and column in known.tables[table].fields:
                cursor.execute(f"SELECT {count} FROM {table} WHERE {condition}")
                [named[folder]] = cursor.fetchone()
    return named


def batches(database: Any, table: Table) -> Iterator[list[tuple[Any, ...]]]:
    quote, kinds = database.ops.quote_name, map(rows.kind_of, table.fields.values())
    blobs = [place for place, kind in enumerate(kinds) if kind == "BinaryField"]
    batch, blob_bytes = [], 0
    with database.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(map(quote, table.fields))} FROM {quote(table.name)}")
        while fetched := cursor.fetchmany(AT_A_TIME):
            batch += fetched
            blob_bytes += sum(len(row[place] or b"") for row in fetched for place in blobs)
            if len(batch) + AT_A_TIME > rows.MOST_ROWS or blob_bytes > rows.USUAL_BYTES // 2:
                yield batch
                batch, blob_bytes = [], 0
    if batch:
        yield batch
