"""Filling an empty installation from a backup. Nothing in the backup is trusted."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from harken.backups import archive, copying, loading, manifest, rows, schema, target
from harken.backups.archive import Member
from harken.backups.manifest import Manifest
from harken.backups.tally import Show, Tally
from ml_core.errors import Refusal
from plant import durable


def restore(path: Path, show: Show) -> Tally:
    """Migrate to where the backup was, load it, and migrate on."""
    with path.open("rb") as file, target.claimed():
        head, known, tally, sizes = _check(file, show)
        file.seek(0)
        members = _shown(file, show, _("Restoring"))
        next(members)
        with target.being_filled():
            _require_room(sizes)  # now that what a killed restore left is gone
            known.create(connection)
            try:
                _load(members, head, known, show)
            except (DataError, IntegrityError, OverflowError) as error:
                why = _("its rows do not fit this database (%(why)s); use another backup.")
                raise Refusal(why % {"why": str(error).splitlines()[0][:200]}) from None
            show(1, _("Bringing it up to this version"))
            call_command("migrate", verbosity=0, skip_checks=True)
            _keep_key(head.secret_key, tally)
    return tally


def _check(file: IO[bytes], show: Show) -> tuple[Manifest, schema.Schema, Tally, Counter[Path]]:
    """Read it all once, so that damage is found before anything is written."""
    if not manifest.begins(file):
        raise Refusal(_("this is not a backup that Harken made."))
    members = _shown(file, show, _("Checking the backup"))
    head = manifest.read(next(members))
    if not (known := schema.after(head.migrations)):
        raise manifest.too_new()
    tally = Tally(rows=sum(contents.rows for contents in head.tables.values()))
    sizes = Counter[Path]()  # by folder
    for member in members:
        if not _table_of(member):
            sizes[copying.place_of(member.name)[0]] += member.size
            tally.count_file(member.size)
    columns = {name: sorted(contents.columns) for name, contents in head.tables.items()}
    if not columns or columns != {name: sorted(t.fields) for name, t in known.tables.items()}:
        raise archive.damaged()
    return head, known, tally, sizes


def _require_room(sizes: Counter[Path]) -> None:
    """The folders may share a disk, or be mounted apart."""
    disks = {}
    for folder in sizes if not settings.FILES_URL else ():
        folder.mkdir(exist_ok=True)
        disks[folder] = folder.stat().st_dev
    for folder, disk in disks.items():
        need = sum(size for other, size in sizes.items() if disks[other] == disk)
        if need > shutil.disk_usage(folder).free:
            why = _("its files take %(size)s, and %(folder)s has less room than that.")
            raise Refusal(why % {"size": filesizeformat(need), "folder": folder})


def _load(members: Iterable[Member], head: Manifest, known: schema.Schema, show: Show) -> None:
    loaded: Counter[str] = Counter()
    with loading.in_bulk(known.tables.values(), show):
        for name, group in groupby(members, _table_of):
            if not name:
                copying.restore(group)
                continue
            if not (table := known.tables.get(name)):
                raise archive.damaged()
            names = head.tables[name].columns
            fields = [table.fields[column] for column in names]
            for member in group:
                columns = rows.unpack(member.content(rows.MOST_BYTES + 2**20), fields)
                loading.insert(table, names, columns)
                loaded[name] += len(columns[0])
        if any(loaded[name] != contents.rows for name, contents in head.tables.items()):
            raise archive.damaged()
    with transaction.atomic():
        for name, table in known.tables.items():
            if table.serial:
                loading.resume_numbering(table, head.tables[name].last_id)


def _keep_key(key: str, tally: Tally) -> None:
    (draft := settings.SCRATCH_DIR / "secret-key").write_text(key)
    durable.place(draft, settings.HOME / "secret-key")
    if os.environ.get("HARKEN_SECRET_KEY") not in (None, "", key):
        tally.notes.append(_("HARKEN_SECRET_KEY is not the backup's, so all must sign in again."))


def _shown(file: IO[bytes], show: Show, step: str) -> Iterator[Member]:
    size = os.fstat(file.fileno()).st_size
    for member in archive.members(file):
        show(file.tell() / size, step)
        yield member


def _table_of(member: Member) -> str:
    """Nothing for a stored file."""
    return member.name.split("/")[1] if member.name.startswith("rows/") else ""
