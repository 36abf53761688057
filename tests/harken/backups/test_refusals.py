"""Backups that are damaged or foreign, and places that a backup must not go to."""

import gzip
import io
import json
import subprocess
import sys
import tarfile
from contextlib import suppress
from datetime import UTC, datetime
from unittest import mock

import msgpack
import pytest
from django.apps import apps
from django.conf import settings as harken
from django.contrib.sessions.models import Session
from django.db import connection
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st

from harken import home
from harken.backups import archive, manifest, restoring, rows, saving, schema, target
from ml_core.errors import Refusal
from plant.models import Machine
from tests.live.installation import Installation
from tests.stored import facts

COLUMNS = ["session_key", "session_data", "expire_date"]
FIELDS = [Session._meta.get_field(name) for name in COLUMNS]
NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)
ROWS, FILE = "rows/django_session/0.msgpack.gz", "captures/ab/abc"
seeded = settings(derandomize=True, deadline=None, max_examples=200)


def quiet(_share, _step):
    pass


def packed(*values):
    return gzip.compress(b"".join(msgpack.packb(value, datetime=True) for value in values))


def small(members=(), count=1, **changes):
    """A backup of a single table, which is quick to restore, and whose checksum is right."""
    head = {"made_at": "", "secret_key": "key", "migrations": ["sessions.0001_initial"]}
    head |= {"tables": {"django_session": {"columns": COLUMNS, "rows": count, "last_id": 0}}}
    writer = archive.Writer(content := io.BytesIO())
    writer.add_bytes(manifest.NAME, json.dumps(head | {"format": 1} | changes).encode())
    for name, data in {FILE: b"sound", ROWS: packed("a", "", NOON), **dict(members)}.items():
        if data is not None:
            writer.add_bytes(name, data)
    writer.finish()
    return content.getvalue()


def read(content):
    return {member.name: member.content(2**20) for member in archive.members(io.BytesIO(content))}


@pytest.fixture
def restore(tmp_path, monkeypatch):
    """Without migrating on, which takes seconds."""
    monkeypatch.setattr(restoring, "call_command", lambda *_args, **_options: None)

    def restore(content, show=quiet):
        (backup := tmp_path / "backup").write_bytes(content)
        return restoring.restore(backup, show)

    return restore


@pytest.fixture(params=["sqlite", "postgresql"])
def empty(request, installation, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param != "sqlite" else ""
    with installation(tmp_path / "home", url) as folder:
        yield folder


def test_tar_reads_a_backup():
    with tarfile.open(fileobj=io.BytesIO(small())) as tar:
        assert tar.getnames() == [manifest.NAME, FILE, ROWS, "checksum"]
        assert tar.extractfile(FILE).read() == b"sound"


@seeded
@given(st.data())
def test_any_cut_and_any_changed_bit_is_found(data):
    whole = small()
    at = data.draw(st.integers(0, len(whole) - 1))
    with pytest.raises(Refusal, match="damaged or cut short"):
        read(whole[:at])
    changed = bytearray(whole)
    changed[at] ^= 1 << data.draw(st.integers(0, 7))
    with suppress(Refusal):  # or it was a bit that means nothing, in the checksum's own header
        assert read(bytes(changed)) == read(whole)
        assert at >= len(whole) - 2048


@seeded
@given(st.binary(max_size=60))
def test_any_bytes_are_rows_or_a_refusal(content):
    with suppress(Refusal):
        columns = rows.unpack(gzip.compress(content), FIELDS[:1])
        assert {type(value) for value in columns[0]} <= {str, type(None)}


@seeded
@given(st.lists(st.tuples(st.text(), st.text(), st.datetimes()), min_size=1, max_size=5))
def test_rows_come_back_as_they_were(given_rows):
    [member] = rows.pack(given_rows, FIELDS)
    found = zip(*rows.unpack(member, FIELDS), strict=True)
    assert list(found) == [(a, b, time.replace(tzinfo=UTC)) for a, b, time in given_rows]


def test_a_bad_backup_is_refused_and_leaves_nothing(empty, restore, monkeypatch):
    monkeypatch.setattr(rows, "MOST_BYTES", 2**16)
    table = {"columns": ['a"; DROP TABLE b; --', *COLUMNS[1:]], "rows": 1, "last_id": 0}
    link = tarfile.TarInfo("captures/link")
    link.type, link.linkname = tarfile.SYMTYPE, "../.."
    for why, contents in {
        "not a backup": [b"", b"SQLite format 3\0" + bytes(1000)],
        "a later version": [small(format=2), small(migrations=["plant.9999_later"])],
        "damaged or cut short": [
            small()[:-1],
            small() + b"more",
            small().replace(b"sound", b"Sound"),
            small()[:1024] + link.tobuf() + small()[1024:],
            *(
                small({name: b""})
                for name in ("captures/../../out", "/captures/a", "secret-key", "models", "a/b")
            ),
            small(tables={"django_session": table}),
            small(tables=[]),
            small(secret_key=""),
            small(made_at="x" * 2**20),
            small(count=2),
            small({"rows/sqlite_master/1": packed("a")}),
            small({ROWS: packed("a", "")}),
            small({ROWS: packed("a", "", "noon")}),
            small({ROWS: packed("a", [[], []], NOON)}),
            small({ROWS: packed("a", "0" * 2**20, NOON)}),
        ],
        "rows do not fit": [
            small({ROWS: packed("a", None, NOON)}),
            small({ROWS: packed("a", "a", "", "", NOON, NOON)}, count=2),
        ],
    }.items():
        for content in contents:
            with pytest.raises(Refusal, match=why):
                restore(content)
            assert not connection.introspection.table_names()
            left = {path.name for path in empty.parent.rglob("*") if path.is_file()}
            assert all(name.endswith(".lock") or "sqlite3" in name for name in left - {"backup"})
    assert str(restore(small())) == "1 rows and 1 files (5\xa0bytes)"


def test_each_long_step_of_a_restore_is_shown(empty, restore):
    steps = {}
    restore(small(), lambda share, step: steps.setdefault(step, share))
    assert list(steps)[:4] == [
        "Checking the backup",
        "Restoring",
        "Building indexes",
        "Checking the rows",
    ]


def test_a_row_that_refers_to_nothing_is_refused(empty, restore):
    known = schema.after(migrations := ["auth.0001_initial"])
    tables = {
        name: {"columns": list(table.fields), "rows": 0, "last_id": 0}
        for name, table in known.tables.items()
    }
    tables["auth_group_permissions"]["rows"] = 1
    members = {ROWS: None, "rows/auth_group_permissions/0": packed(1, 7, 7)}
    with pytest.raises(Refusal, match="rows do not fit"):
        restore(small(members, migrations=migrations, tables=tables))


def test_every_kind_of_column_can_be_restored():
    fields = [field for model in apps.get_models() for field in model._meta.concrete_fields]
    assert set(map(rows.kind_of, fields)) <= set(rows.TYPES)


def test_long_text_and_a_nul_do_not_stop_a_move(empty, restore):
    restore(small({ROWS: packed("k" * 41, "a\0b", NOON)}))
    nul = "\0" if connection.vendor == "sqlite" else "\N{REPLACEMENT CHARACTER}"
    assert Session.objects.values_list().get() == ("k" * 41, f"a{nul}b", NOON)


def test_a_restore_that_was_killed_is_not_used_and_can_be_repeated(empty, restore):
    with mock.patch.object(target, "_clear", side_effect=[None, OSError]), pytest.raises(Refusal):
        restore(small({"models/other": b""}, count=2))  # and nothing is cleared away
    assert (harken.MODELS_DIR / "other").exists()
    with pytest.raises(Refusal, match="restore has not finished"):
        home._migrate()
    with pytest.raises(Refusal, match="no installation to save"):
        saving.save(empty / "backup", quiet)

    restore(small())
    assert not (harken.MODELS_DIR / "other").exists()
    assert (Session.objects.count(), (empty / "secret-key").read_text()) == (1, "key")
    assert home.RESTORING not in connection.introspection.table_names()


def test_only_an_unused_place_is_restored_into(empty, restore):
    restore(small())
    with pytest.raises(Refusal, match="already holds stored files"):
        restore(small())
    (harken.CAPTURES_DIR / "ab/abc").unlink()
    with FileLock(empty / "serve.lock"), pytest.raises(Refusal, match="Harken is running"):
        restore(small())
    restore(small({ROWS: packed("b", "", NOON)}))  # it has tables, but no one and no machine
    connection.cursor().execute("CREATE TABLE of_another_program (a text)")
    with pytest.raises(Refusal, match="database is not empty"):
        restore(small())
    assert Session.objects.get().session_key == "b"


def test_an_installation_in_use_is_not_restored_into(plant, restore):
    with pytest.raises(Refusal, match="database is not empty"):
        restore(small())
    assert Machine.objects.filter(name=facts.FAN).exists()


def test_a_backup_replaces_only_a_backup_and_only_when_it_is_whole(plant, tmp_path):
    (backup := tmp_path / "backup").write_bytes(b"a letter")
    with pytest.raises(Refusal, match="exists and is not a backup"):
        saving.save(backup, quiet)
    backup.write_bytes(earlier := small())
    (tmp_path / ".backup.partial").write_bytes(b"of one that was killed")
    with pytest.raises(Refusal, match="another backup is being written"):
        saving.save(backup, lambda *_progress: saving.save(backup, quiet))
    assert backup.read_bytes() == earlier
    assert {path.name for path in tmp_path.iterdir()} == {"backup", "plant"}


@pytest.mark.parametrize("folder", ["captures", "readings", "models"])
def test_a_backup_without_its_files_does_not_replace_a_good_one(plant, tmp_path, folder):
    path = tmp_path / "backup.tar"
    assert not saving.save(path, quiet).notes
    good = path.read_bytes()
    (harken.HOME / folder).rename(tmp_path / "unmounted")
    steps = []
    with pytest.raises(Refusal, match=f"{folder}/ lacks"):
        saving.save(path, lambda _share, step: steps.append(step))
    assert path.read_bytes() == good
    assert steps == ["Counting rows and files"]  # and not after an hour of saving rows


def test_one_lost_file_is_mentioned_and_the_rest_is_saved(plant, tmp_path):
    next(harken.MODELS_DIR.glob("*/weights.safetensors")).unlink()
    [note] = saving.save(tmp_path / "backup.tar", quiet).notes
    assert note.startswith("models/ lacks 1 of")


def test_the_commands_end_with_one_line(plant, tmp_path):
    env = Installation(tmp_path, HARKEN_HOME=str(harken.HOME)).env

    def run(*args):
        command = [sys.executable, "-m", "harken", *args]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, *done.stderr.splitlines()

    code, line = run("backup", "today.tar")
    assert (code, line[:6], line[-14:]) == (0, "Saved ", " in today.tar.")
    assert run("restore", "none.tar") == (1, "none.tar: No such file or directory")
