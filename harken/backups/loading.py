"""Filling new tables quickly. Indexes are built, and references checked, once at the end."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.db import IntegrityError, connection, transaction
from django.utils.translation import gettext as _

from harken.backups import rows
from harken.backups.schema import Table
from harken.backups.tally import Show

# Each gives pairs of statements, which take something away and put it back.
SQLITE_EXTRAS = """
    SELECT printf('DROP INDEX "%w"', name), sql FROM sqlite_master
    WHERE type = 'index' AND sql IS NOT NULL
"""
POSTGRESQL_EXTRAS = """
    SELECT 'DROP INDEX ' || indexrelid::regclass, pg_get_indexdef(indexrelid)
    FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE relnamespace = to_regnamespace(quote_ident(current_schema()))
        AND indexrelid NOT IN (SELECT conindid FROM pg_constraint)
    UNION ALL
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
        format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,
            pg_get_constraintdef(oid))
    FROM pg_constraint
    WHERE connamespace = to_regnamespace(quote_ident(current_schema())) AND contype = 'f'
"""


@contextmanager
def in_bulk(tables: Iterable[Table], show: Show) -> Iterator[None]:
    sqlite = connection.vendor == "sqlite"
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        cursor.execute(SQLITE_EXTRAS if sqlite else POSTGRESQL_EXTRAS)
        extras = cursor.fetchall()
        with transaction.atomic():
            for take_away, _put_back in extras:
                cursor.execute(take_away)
            for table in tables:  # a migration may have put rows in it
                cursor.execute(f"DELETE FROM {connection.ops.quote_name(table.name)}")
        yield
        with transaction.atomic():
            for done, (_take_away, put_back) in enumerate(extras):
                show(done / len(extras), _("Building indexes"))
                cursor.execute(put_back)
        show(1, _("Checking the rows"))
        cursor.execute("PRAGMA foreign_key_check" if sqlite else "ANALYZE")
        if sqlite and (broken := cursor.fetchone()):
            raise IntegrityError(f"{broken[0]} refers to a row that {broken[2]} lacks")


def insert(table: Table, names: Sequence[str], columns: Sequence[rows.Column]) -> None:
    quote, fields = connection.ops.quote_name, [table.fields[name] for name in names]
    into = f"{quote(table.name)} ({', '.join(map(quote, names))})"
    with transaction.atomic(), connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            values = zip(*map(rows.for_sqlite, columns, fields), strict=True)
            marks = ", ".join(["%s"] * len(names))
            cursor.executemany(f"INSERT INTO {into} VALUES ({marks})", list(values))
        else:
            with cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in zip(*columns, strict=True):
                    copy.write_row(row)


def resume_numbering(table: Table, last_id: int) -> None:
    """After the last id that was ever given out, even if its row is gone."""
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT max({quote(table.serial)}) FROM {quote(table.name)}")
        if (last_id := max(last_id, cursor.fetchone()[0] or 0)) < 1:
            return
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table.name])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table.name, last_id])
        else:
            query = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(query, [table.name, table.serial, last_id])
