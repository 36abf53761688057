"""Writing millions of rows to SQLite, past the models."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.models import Field, Max, Model, QuerySet
from django.utils import timezone

ROWS_AT_ONCE = 100_000


@contextmanager
def unindexed() -> Iterator[None]:
    """An index is made far sooner from all its rows than from one row at a time."""
    with connection.cursor() as cursor:
        for setting in ("cache_size = -2000000", "journal_mode = OFF", "synchronous = OFF"):
            cursor.execute(f"PRAGMA {setting}")
        with connection.constraint_checks_disabled(), transaction.atomic():
            cursor.execute("SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql > ''")
            indexes = cursor.fetchall()
            for name, _sql in indexes:
                cursor.execute(f'DROP INDEX "{name}"')
            yield
            for _name, sql in indexes:
                cursor.execute(sql)


def next_ids(model: type[Model], count: int) -> np.ndarray:
    return np.arange(count) + 1 + (model._default_manager.aggregate(id=Max("id"))["id"] or 0)


def ids_of(rows: QuerySet[Any]) -> np.ndarray:
    return np.array(rows.values_list("id", flat=True))


def fields_of(row: Model) -> dict[str, Any]:
    return {field.name: getattr(row, field.attname) for field in row._meta.concrete_fields}


def insert(model: type[Model], **columns: Any) -> np.ndarray:
    """An array is a column, as SQLite stores it; a field not given takes its default. Gives ids."""
    arrays = {name: value for name, value in columns.items() if isinstance(value, np.ndarray)}
    ids = arrays.setdefault("id", next_ids(model, len(next(iter(arrays.values())))))
    fields = [field for field in model._meta.concrete_fields if not field.generated]
    values = ["?" if f.name in arrays else _literal(f, columns) for f in fields]
    names = ", ".join(f'"{field.column}"' for field in fields)
    sql = f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({', '.join(values)})"
    for first in range(0, len(ids), ROWS_AT_ONCE):
        some = [arrays[f.name][first : first + ROWS_AT_ONCE] for f in fields if f.name in arrays]
        connection.connection.executemany(sql, zip(*(a.tolist() for a in some), strict=True))
    return ids


def times(times_s: np.ndarray) -> np.ndarray:
    """As Django stores them. NaN becomes None."""
    known = ~np.isnan(times_s)
    distinct, places = np.unique(np.where(known, times_s, 0).astype(np.int64), return_inverse=True)
    texts = np.char.replace(np.datetime_as_string(distinct.astype("M8[s]")), "T", " ")
    return where(known, texts.astype(object)[places])


def where(condition: np.ndarray, values: Any) -> np.ndarray:
    return np.where(condition, values, None)


def _literal(field: Field, columns: dict[str, Any]) -> str:
    stamped = getattr(field, "auto_now_add", False) or getattr(field, "auto_now", False)
    value = columns.get(field.name, timezone.now() if stamped else field.get_default())
    stored = field.get_db_prep_save(value, connection)
    return connection.schema_editor().quote_value(stored)
