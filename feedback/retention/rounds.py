"""When housekeeping falls due, and what one round of it does.

It runs in a process of its own, beside the chores, on whichever host takes its turn.
"""

import logging
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from feedback.retention import clips, indexes, orphans, readings, records, room, scores
from plant import audit, disk, people, processes, redaction
from plant.models import Action, Housekeeping, Machine, Retention, Role, User

EVERY, WHEN_SHORT, THOROUGH_EVERY = timedelta(hours=1), timedelta(minutes=5), timedelta(hours=23)
LEASE, RENEW_S = timedelta(minutes=5), 60
LONGEST_STEP = timedelta(days=1)
SAMPLES = 7 * 24

log = logging.getLogger(__name__)


@transaction.atomic
def change(*, by: User | None, **periods: int) -> None:
    """It takes effect at the next round, within the hour."""
    people.require(by, Role.ADMIN)
    kept = Retention.get()
    said = [
        f"{kept._meta.get_field(name).verbose_name}: {before} → {value}"  # type: ignore[union-attr]
        for name, value in periods.items()
        if (before := getattr(kept, name)) != value
    ]
    if said:
        kept, _new = Retention.objects.update_or_create(id=1, defaults=periods)
        Housekeeping.note(thorough_at=None)
        audit.record(Action.RETENTION_CHANGED, kept, by=by, detail="; ".join(said))


def start_if_due() -> None:
    if claim():
        threading.Thread(target=_supervise, name="retention", daemon=True).start()


def claim() -> bool:
    state, now = Housekeeping.objects.get_or_create(id=1)[0], timezone.now()
    pause = WHEN_SHORT if room.is_needed(Retention.get()) else EVERY
    if _within(LEASE, state.busy_at) or _within(pause, state.ended_at):
        return False
    unchanged = Housekeeping.objects.filter(busy_at=state.busy_at, ended_at=state.ended_at)
    return bool(unchanged.update(busy_at=now))


def run() -> None:
    """One machine's trouble stops no other's turn."""
    state, kept, errors = Housekeeping.get(), Retention.get(), list[str]()
    # A clock that jumps by years then costs a day of the oldest data an hour, not all at once.
    today = min(timezone.now(), (state.today or timezone.now()) + LONGEST_STEP)
    for machine in Machine.objects.all():
        with _noting(errors):
            clips.thin(machine, kept, today)
            clips.expire(machine, kept, today)
    if room.is_needed(kept):
        with _noting(errors):
            room.make(kept)
    if not _within(THOROUGH_EVERY, state.thorough_at):
        _do_the_rest(kept, today, errors)
    used = state.used
    if not used or abs(timezone.now().timestamp() - used[-1][0]) >= EVERY.total_seconds():
        used = [*used, [timezone.now().timestamp(), disk.tightest(kept).used]][-SAMPLES:]
    reached = max(today, state.today or today)  # or a clock that was behind would hold it back
    Housekeeping.note(today=reached, used=used, error=errors[0] if errors else "")


def _do_the_rest(kept: Retention, today: datetime, errors: list[str]) -> None:
    for machine in Machine.objects.all():
        with _noting(errors):
            readings.expire(machine, today - timedelta(kept.readings_days))
            scores.expire(machine, today - timedelta(kept.scores_days))
    with _noting(errors):
        records.expire(kept, today)
        Housekeeping.note(sizes=orphans.sweep(today) | {"cache": _cache_bytes()})
    with _noting(errors):
        indexes.rebuild()
    if not errors:
        Housekeeping.note(thorough_at=timezone.now())


def _supervise() -> None:
    try:
        with processes.start("feedback.retention") as child:
            while not _has_ended(child):
                Housekeeping.note(busy_at=timezone.now())
        failure = {"error": f"exit code {child.returncode}"} if child.returncode else {}
        Housekeeping.note(busy_at=None, ended_at=timezone.now(), **failure)
    finally:
        connection.close()


def _has_ended(child: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        child.wait(RENEW_S)
    return child.returncode is not None


@contextmanager
def _noting(errors: list[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not errors:
            log.exception("Old data could not be removed")
        errors.append(redaction.redact(f"{type(error).__name__}: {error}"))


def _within(length: timedelta, moment: datetime | None) -> bool:
    """Before or after: the clock may have been put back."""
    return moment is not None and abs(timezone.now() - moment) < length


def _cache_bytes() -> int:
    folders = (settings.FEATURES_DIR, settings.CACHE_DIR)
    found = (path for folder in folders for path in folder.rglob("*"))
    total = 0
    for path in found:
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total
