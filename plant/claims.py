"""The statements that every job passes through, in SQL that the ORM has no words for."""

import math
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import connection, transaction

from plant import clock, workers

LEASE = timedelta(seconds=30)

# On meeting a fresh job this locks it, so that it is not done before the caller's changes show.
ADD = """
    INSERT INTO plant_job (task, subject_id, backlog, due_at, status, attempts, worker, error)
    VALUES (%s, %s, %s, %s, 'queued', 0, '', '')
    ON CONFLICT (task, subject_id) WHERE status = 'queued' AND worker = ''
    DO UPDATE SET backlog = false WHERE plant_job.backlog AND NOT excluded.backlog
"""
DUE = "FROM plant_job WHERE task = %s AND status = 'queued' AND due_at <= %s"
# Each task is asked by itself, which the index answers without sorting a backlog.
FIRST = f"SELECT * FROM (SELECT backlog, id, task, worker {DUE} ORDER BY backlog, id LIMIT 1) AS a"
ALIKE = f"SELECT id {DUE} AND backlog = %s AND (worker = '') = %s ORDER BY id LIMIT %s"
TAKE = f"""
    WITH taken AS MATERIALIZED ({ALIKE} {{locking}})
    UPDATE plant_job SET status = 'running', attempts = attempts + %s, worker = %s, due_at = %s
    WHERE id IN (SELECT id FROM taken) RETURNING id, task, subject_id, attempts, worker
"""


class Claim(NamedTuple):
    id: int
    task: str
    subject_id: int
    attempts: int  # with this one, unless it is part of a batch
    worker: str


def add(task: str, subject_ids: Sequence[int], *, backlog: bool) -> None:
    now = _time()
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.executemany(ADD, [(task, each, backlog, now) for each in subject_ids])


def take(batches: Mapping[str, int], among: int = 1) -> list[Claim]:
    """Lease the first job that is due, with as many more of its task as `batches` allows.

    A batch is at most one worker's share `among` so many. It counts as no one's attempt, and holds
    only jobs that were never tried: what comes back from a failed one is tried alone.
    """
    now = _time()
    values = [value for task in batches for value in (task, now)]
    firsts = _rows(" UNION ALL ".join([FIRST] * len(batches)), *values)
    locking = "FOR UPDATE SKIP LOCKED" * connection.features.has_select_for_update_skip_locked
    for backlog, _id, task, tried_by in sorted(firsts):
        alike = task, now, backlog, not tried_by
        most = 1 if tried_by else batches[task]
        counts = most == 1
        if most > 1 and among > 1:
            most = math.ceil(len(_rows(ALIKE, *alike, most * among)) / among)
        lease = int(counts), workers.name(), _time(LEASE)
        if taken := _rows(TAKE.format(locking=locking), *alike, most, *lease):
            return sorted(map(Claim._make, taken))
    return []


def finish(claims: Sequence[Claim]) -> None:
    marks = ", ".join(["%s"] * len(claims))
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM plant_job WHERE id IN ({marks})", [c.id for c in claims])


def _rows(sql: str, *values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall()


def _time(later: timedelta = timedelta()) -> Any:
    return connection.ops.adapt_datetimefield_value(clock.now() + later)
