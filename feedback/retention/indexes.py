"""Rebuilding PostgreSQL's indexes where folding and packing have left them nearly empty.

It reuses an index's page only once all of its entries have gone, and those leave one in a hundred.
"""

from django.db import connection

from detection.models import Prediction
from plant.models import Block, Capture

LEAST_BYTES = 2**18
MOST_BYTES_AN_ENTRY = 200  # in a new index, one takes 20 to 100

_OURS = """
    SELECT indexrelid::regclass FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE indrelid = ANY(%s::regclass[])
"""
_UNFINISHED = f"{_OURS} AND NOT indisvalid AND relname ~ '_cc(new|old)[0-9]*$'"
_SPARSE = f"{_OURS} AND pg_relation_size(oid) > greatest(%s, %s * reltuples)"


def rebuild() -> None:
    """One at a time, and no writer waits for it. That cannot be done within a transaction."""
    if connection.vendor != "postgresql" or connection.in_atomic_block:
        return
    tables = [model._meta.db_table for model in (Prediction, Capture, Block)]
    with connection.cursor() as cursor:
        cursor.execute(_UNFINISHED, [tables])
        for (name,) in cursor.fetchall():
            cursor.execute(f"DROP INDEX CONCURRENTLY {name}")
        cursor.execute(_SPARSE, [tables, LEAST_BYTES, MOST_BYTES_AN_ENTRY])
        for (name,) in cursor.fetchall():
            cursor.execute(f"REINDEX INDEX CONCURRENTLY {name}")
