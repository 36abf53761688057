"""Backups that are restored, and compared with their installations in everything."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test import Client

from detection.models import Comment, Prediction
from harken.backups import restoring, rows, saving
from plant import events, files, machines
from plant.models import AuditEntry, Block, Capture, Event, Job, Machine, User
from tests import buckets
from tests.stored import facts


def quiet(_share, _step):
    pass


def everything():
    """Read by Django, and so not by the code that makes a backup."""
    found = {"key": settings.SECRET_KEY}
    for model in apps.get_models(include_auto_created=True):
        found[model._meta.label] = list(model._base_manager.order_by("pk").values_list())
    for root, folder in files.folders().items():
        for file in files.stored(folder):
            found[f"{root}/{file.path.relative_to(folder)}"] = files.local(file.path).read_bytes()
    return found


def saved(path):
    """Gives all that there was when it began. Others write and remove things meanwhile."""
    before, block, removed = everything(), Block.objects.exclude(file="").first(), []

    def meddle():
        with closing(connection):
            machines.add(machines.described("added meanwhile"), by=None)
            Block.objects.filter(id=block.id).delete()
            removed.append(files.remove(settings.READINGS_DIR / block.file))

    def show(_share, _step):
        if not removed:
            with ThreadPoolExecutor(1) as other:
                other.submit(meddle).result()

    saving.save(path, show)
    assert removed == [False]
    assert files.remove(settings.READINGS_DIR / block.file)
    return before


def add_awkward_rows():
    Comment.objects.update(text="\\N\t'\"; DROP TABLE x; --\r\n\\u0000 \\ 🦊")
    first, second = Prediction.objects.order_by("id").values_list("id", flat=True)[:2]
    awkward = {"a": [1e-300, None, "\\u0000", 2**53 + 1], "": {}}
    Prediction.objects.filter(id=first).update(score=float("inf"), threshold=5e-324, limits=awkward)
    Prediction.objects.filter(id=second).update(score=0.1 + 0.2, limits="text")
    Job.objects.create(task="none", subject_id=2**63 - 1, due_at=datetime(2999, 1, 1, tzinfo=UTC))
    Event.objects.create(id=9000, topic="run", subject_id=0).delete()
    Client().post("/login/", {"username": "no one", "password": "wrong"})  # for its address


def test_everything_moves_to_production_and_back(
    plant, installation, postgres, tmp_path, monkeypatch
):
    monkeypatch.setattr(rows, "USUAL_BYTES", 4000)  # so that tables take several members
    (browser := Client()).force_login(User.objects.get(username="operator"))
    add_awkward_rows()
    before = saved(backup := tmp_path / "backup")
    assert backup.stat().st_mode & 0o777 == 0o600
    assert AuditEntry.objects.first().action == "backed_up"

    def restored(folder, *urls):
        with installation(folder, *urls):
            assert not restoring.restore(backup, quiet).notes
        return installation(folder, *urls)  # anew, with the key that it now has

    with buckets.server() as new_bucket:
        urls = postgres.new_database(), new_bucket()
        with restored(tmp_path / "production", *urls):
            assert connection.vendor == "postgresql"
            assert everything() == before
            assert browser.get("/alarms/").status_code == 200
            assert Event.objects.create(topic="run", subject_id=0).id == 9001
            shutil.rmtree(settings.CACHE_DIR)
            facts.assert_judges_as_before(plant)
            last_event = events.latest_number()
            Event.objects.all().delete()
            before = saved(backup)

    with restored(tmp_path / "back"):
        assert everything() == before
        assert Event.objects.create(topic="run", subject_id=0).id > last_event
        first = Capture.objects.order_by("id").first()
        assert Capture.objects.filter(id=first.id, received_at=first.received_at).exists()
        assert Job.objects.filter(due_at=datetime(2999, 1, 1, tzinfo=UTC)).exists()


def test_a_backup_of_an_earlier_schema_is_migrated_on(installation, tmp_path):
    with installation(tmp_path / "old"):
        state = MigrationExecutor(connection).migrate([("plant", "0001_initial")])
        state.apps.get_model("plant", "Machine").objects.create(name="Fan")
        saving.save(backup := tmp_path / "backup", quiet)
        assert "plant_block" not in connection.introspection.table_names()
    with installation(tmp_path / "new"):
        restoring.restore(backup, quiet)
        assert [(m.name, m.channels.count()) for m in Machine.objects.all()] == [("Fan", 0)]
