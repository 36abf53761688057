"""The tables as they stand after some migrations. All that reaches SQL as a name is from here."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder


@dataclass(frozen=True)
class Table:
    name: str
    fields: dict[str, Any]  # by column
    serial: str  # the column that numbers its rows, if any does


@dataclass(frozen=True)
class Schema:
    migrations: set[tuple[str, str]]
    tables: dict[str, Table]

    def create(self, database: BaseDatabaseWrapper) -> None:
        """In an empty database. Unlike `migrate`, it adds no permissions or content types."""
        executor = MigrationExecutor(database)
        whole = executor.migration_plan(executor.loader.graph.leaf_nodes())
        plan = [step for step in whole if (step[0].app_label, step[0].name) in self.migrations]
        executor.migrate(None, plan)


def applied(database: BaseDatabaseWrapper) -> list[str]:
    return sorted(map(".".join, MigrationRecorder(database).applied_migrations()))


def after(migrations: Collection[str]) -> Schema | None:
    """None if this version does not know them all."""
    loader = MigrationLoader(None)
    known = {".".join(node): node for node in loader.graph.nodes}
    if not set(migrations) <= set(known):
        return None
    nodes = {node for name in set(migrations) for node in loader.graph.forwards_plan(known[name])}
    models = loader.project_state(sorted(nodes)).apps.get_models(include_auto_created=True)
    stored: list[Any] = [
        model._meta for model in models if model._meta.managed and not model._meta.proxy
    ]
    tables = [
        Table(
            meta.db_table,
            {field.column: field for field in meta.local_concrete_fields},
            meta.auto_field.column if meta.auto_field else "",
        )
        for meta in sorted(stored, key=lambda meta: meta.db_table)
    ]
    return Schema(nodes, {table.name: table for table in tables})
