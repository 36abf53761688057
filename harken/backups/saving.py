"""Making a backup of a running installation."""

import fcntl
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from django.utils.translation import gettext as _

from harken.backups import archive, copying, manifest, rows, schema, snapshot
from harken.backups.tally import Show, Tally
from harken.home import RESTORING
from ml_core.errors import Refusal
from plant import audit, durable, files
from plant.models import Action, Housekeeping


def save(path: Path, show: Show) -> Tally:
    """The rows are those of one moment.

    A file is stored before any row names it, and none is removed meanwhile. So the files that are
    there after that moment include all that those rows need.
    """
    tally = Tally()
    # The lock lasts as long as its connection, so the file gets its name only if that has held.
    with _replacing(path) as file, files.spared():
        writer = archive.Writer(file)
        with snapshot.taken() as database:
            known = _schema_of(database)
            show(0, _("Counting rows and files"))
            total = _require_files(snapshot.files_named(database, known), tally)
            _save_rows(writer, database, known, tally, show)
        for size in copying.save(writer):
            tally.count_file(size)
            show(tally.file_bytes / max(total, 1), _("Saving files"))
        writer.finish()
    _record(path, tally)
    return tally


def _require_files(named: Counter[str], tally: Tally) -> int:
    """Gives their size. A few that are lost must not stop every backup of the rest."""
    found, total = Counter[str](), 0
    for name, file in copying.listed():
        found[name.partition("/")[0]] += 1
        total += file.size
    for root, lacking in (named - found).items():
        said = _("%(root)s/ lacks %(count)d of the %(all)d files that the database names")
        said %= {"root": root, "count": lacking, "all": named[root]}
        if 2 * lacking > named[root]:
            advice = _("check HARKEN_HOME, HARKEN_FILES_URL and the disks that are mounted")
            raise Refusal(f"{said}; {advice}.")
        tally.notes.append(f"{said}.")
    return total


def _record(path: Path, tally: Tally) -> None:
    """For `harken doctor`. Just before an upgrade the tables may not be this version's yet."""
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        with suppress(Error):  # the backup is good, even if the database's disk is full
            audit.record(Action.BACKED_UP, Housekeeping.get(), detail=f"{path.name}: {tally}")


def _schema_of(database: Any) -> schema.Schema:
    migrations = schema.applied(database)
    if not migrations or RESTORING in database.introspection.table_names():
        raise Refusal(_("there is no installation to save; check HARKEN_HOME and DATABASE_URL."))
    if not (known := schema.after(migrations)):
        raise Refusal(_("the database is of a later version of Harken; save it with that."))
    return known


def _save_rows(
    writer: archive.Writer, database: Any, known: schema.Schema, tally: Tally, show: Show
) -> None:
    tables = {name: snapshot.contents(database, each) for name, each in known.tables.items()}
    made_at, key = timezone.now().isoformat(timespec="seconds"), str(settings.SECRET_KEY)
    head = manifest.Manifest(made_at, key, schema.applied(database), tables)
    writer.add_bytes(manifest.NAME, head.dumps())
    total, numbers = sum(each.rows for each in tables.values()), count()
    for table in known.tables.values():
        for batch in snapshot.batches(database, table):
            for packed in rows.pack(batch, list(table.fields.values())):
                writer.add_bytes(f"rows/{table.name}/{next(numbers)}.msgpack.gz", packed)
            tally.rows += len(batch)
            show(tally.rows / total, _("Saving rows"))


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A private file that takes the place of an earlier backup once it is whole and on the disk."""
    path = path.resolve()
    if path.exists() and not _may_be_replaced(path):
        raise Refusal(_("it exists and is not a backup; choose a new name for a file."))
    draft = path.with_name(f".{path.name}.partial")
    with _alone(draft) as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            draft.replace(path)
        except BaseException:
            draft.unlink()
            raise
    durable.flush(path.parent)


@contextmanager
def _alone(draft: Path) -> Iterator[IO[bytes]]:
    """What a killed backup left is thrown away, so that it does not fill the disk."""
    with suppress(FileNotFoundError), draft.open("rb") as left:
        try:
            fcntl.flock(left, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal(_("another backup is being written to it.")) from None
        draft.unlink()
    with open(draft, "xb", opener=partial(os.open, mode=0o600)) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def _may_be_replaced(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return manifest.begins(file) or not file.read(1)
