"""Removing stored files that no row names: those left by a crash, or spared for a backup.

A file with a name that Harken would not have given is someone's own, and is left alone.
"""

import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

from django.conf import settings
from django.db.migrations.recorder import MigrationRecorder

from detection.models import Comment, Export, ModelVersion
from feedback.models import DatasetImport, Log, TrainingRun
from feedback.retention import pieces
from plant import files
from plant.models import Block, Capture, Import

GRACE = timedelta(days=2)  # a long import stores its files well before its rows
MOST_AT_ONCE = 200_000
CONTENT = re.compile(r"[0-9a-f]{64}")
BLOCK = re.compile(r"(machine|import)-(\d+)/[0-9a-f]{32}\.parquet")
UPLOAD = re.compile(r"(upload|dataset|log)-(\d+)")
RUN = re.compile(r"\.?run-(\d+)-")

log = logging.getLogger(__name__)
Finder = Callable[[list[Path]], Iterable[Path]]


def remove_captures(sha256s: Collection[str]) -> None:
    """Those that nothing else shares."""
    for path in _of_captures([files.path_of(sha256) for sha256 in sha256s]):
        files.remove(path)


def sweep(today: datetime) -> dict[str, int]:
    """Gives the bytes that stay in each folder, since every file has been looked at."""
    _block_files.cache_clear()
    finders: dict[str, Finder] = {
        "captures": _of_captures,
        "readings": _of_readings,
        "models": _of_models,
    }
    return {name: _sweep(path, finders[name], today) for name, path in files.folders().items()}


def _sweep(folder: Path, unnamed: Finder, today: datetime) -> int:
    """The files may be another database's, as when Harken is started without its DATABASE_URL."""
    made_at = MigrationRecorder.Migration.objects.earliest("applied").applied
    cleared: dict[Path, int] = {}
    strange: dict[Path, int] = {}
    total_bytes = old_count = strange_count = 0
    for piece in pieces.cut(files.stored(folder)):
        total_bytes += sum(file.size for file in piece)
        old = {f.path: f.size for f in piece if made_at < f.written_at < today - GRACE}
        old_count += len(old)
        found = set(unnamed(list(old)))
        recorded = _once_recorded(found)
        strange_count += len(found - recorded)
        if len(cleared) + len(strange) < MOST_AT_ONCE:
            cleared |= {path: old[path] for path in recorded}
            strange |= {path: old[path] for path in found - recorded}
    if 2 * strange_count > old_count:
        log.warning("Most files in %s are unknown to this database, so they are kept", folder)
        strange.clear()
    for paths in pieces.cut(orphans := cleared | strange):
        total_bytes -= sum(orphans[path] for path in unnamed(paths) if files.remove(path))
    return total_bytes


def _once_recorded(paths: set[Path]) -> set[Path]:
    """Those of captures that this database has cleared, and so knows for its own."""
    rows = Capture.objects.filter(sha256__in=[path.name for path in paths]).order_by()
    known = set(rows.values_list("sha256", flat=True))
    return {path for path in paths if path.name in known}


def _of_captures(paths: list[Path]) -> Iterator[Path]:
    ours = {path.name for path in paths if CONTENT.fullmatch(path.name)}
    for rows, field in (
        (Capture.objects.with_file(), "sha256"),
        (Comment.objects.all(), "photo"),
        (Export.objects.all(), "sha256"),
    ):
        ours -= set(rows.filter(**{f"{field}__in": ours}).order_by().values_list(field, flat=True))
    return (path for path in paths if path.name in ours)


def _of_readings(paths: list[Path]) -> Iterator[Path]:
    waiting = {
        "upload": Import.objects.filter(machine=None),
        "dataset": DatasetImport.objects.filter(status=DatasetImport.Status.QUEUED),
        "log": Log.objects.all(),
    }
    for path in paths:
        name = path.relative_to(settings.READINGS_DIR).as_posix()
        if block := BLOCK.fullmatch(name):
            if name not in _block_files(*block.groups()):
                yield path
        elif (own := UPLOAD.fullmatch(name)) and not waiting[own[1]].filter(id=own[2]).exists():
            yield path


@lru_cache(maxsize=1)  # a folder's files are listed together
def _block_files(owner: str, id: str) -> set[str]:
    blocks = Block.objects.filter(**{"origin" if owner == "import" else "machine": id})
    return set(blocks.order_by().values_list("file", flat=True))


def _of_models(paths: list[Path]) -> Iterator[Path]:
    """A run's folders are named for it, and it may need them until it ends."""
    ended = TrainingRun.objects.exclude(status__in=TrainingRun.UNFINISHED)
    for path in paths:
        folder = path.relative_to(settings.MODELS_DIR).parts[0]
        done = (run := RUN.match(folder)) and ended.filter(id=run[1]).exists()
        if done and not ModelVersion.objects.filter(folder_name=folder).exists():
            yield path
