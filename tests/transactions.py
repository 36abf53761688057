"""A test's own transaction must neither be broken by the code, nor hide a fault in it."""

from collections import defaultdict

import pytest
from django.db import connection, connections
from django.db.models import QuerySet


@pytest.fixture(autouse=True)
def _connection_stays_open(monkeypatch):
    backend = type(connections["default"])
    close = backend.close

    def close_unless_held_by_the_test(self):
        if not (self.atomic_blocks and self.atomic_blocks[-1]._from_testcase):
            close(self)

    monkeypatch.setattr(backend, "close", close_unless_held_by_the_test)


@pytest.fixture(autouse=True)
def _locks_are_taken_rightly(monkeypatch):
    """In a transaction, and machines in the order of their ids, so that none can deadlock."""
    fetch, held = QuerySet._fetch_all, defaultdict(set)

    def fetch_and_check(rows):
        locking = rows.query.select_for_update and rows._result_cache is None
        fetch(rows)
        if not locking:
            return
        own = [block for block in connection.atomic_blocks if not block._from_testcase]
        assert own, "PostgreSQL refuses to lock rows outside a transaction"
        if rows.model.__name__ == "Machine" and own != connection.atomic_blocks:
            ids = held[connection.savepoint_ids[-len(own)]]  # the code's outermost transaction
            for machine in rows._result_cache:
                id = getattr(machine, "id", machine)
                assert id in ids or id > max(ids, default=0), "machines are locked out of order"
                ids.add(id)

    monkeypatch.setattr(QuerySet, "_fetch_all", fetch_and_check)
