"""Stored files, on the disk and in S3."""

import errno
import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress
from datetime import timedelta
from pathlib import Path
from unittest import mock

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from detection import comments, deployments, exports
from feedback.checkups import rounds
from feedback.imports import dataset_imports, log_choices, log_imports
from feedback.models import Log, TrainingRun
from feedback.replaying import replays
from feedback.versions import training, version_imports
from ml_core import archives
from ml_core.errors import Refusal
from plant import bucket, captures, file_cache, files, imports, jobs
from plant.models import Import, Job
from plant.stored import Stored
from tests import buckets, logs, photos, sounds
from tests import readings as tables
from tests.services import free_port

SLOW = {"task__in": {replays.REFRESH, rounds.EXAMINE}}


@pytest.fixture(scope="module")
def new_bucket():
    with buckets.server() as new_bucket:
        yield new_bucket


@pytest.fixture
def move(settings, tmp_path):
    """`move(url)` goes on as another host, whose HARKEN_HOME is empty."""
    numbers = itertools.count()

    def move(url):
        for name, value in buckets.host(tmp_path / f"host-{next(numbers)}", url).items():
            setattr(settings, name, value)
        return url

    return move


@pytest.fixture
def s3(new_bucket, move):
    return move(new_bucket())


@pytest.fixture(params=["disk", "s3"])
def store(request, move, db):
    return request.getfixturevalue("s3") if request.param == "s3" else move("")


def beside(function, *args):
    """As another process would, with a connection of its own."""

    def call():
        with closing(connection):
            return function(*args)

    with ThreadPoolExecutor(1) as other:
        return other.submit(call).result()


def test_files_are_listed_and_removed_by_their_own_names(store, settings):
    root = settings.READINGS_DIR
    for name in ("import-1/a", "import-1/b", "import-10/a", "upload-1"):
        files.write(root / name, memoryview(name.encode()))
    assert [file.size for file in files.stored(root / "upload-1")] == [8]
    assert files.remove(root / "import-1")
    assert files.remove(root / "never-there")
    assert {file.path for file in files.stored(root)} == {root / "import-10/a", root / "upload-1"}
    assert not files.local(root / "import-1/a").exists()


def test_a_folder_may_be_on_a_disk_of_its_own(db, move, settings, monkeypatch):
    def replace(source, target, rename=os.replace):
        if settings.SCRATCH_DIR in source.parents:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    move("")
    monkeypatch.setattr(Path, "replace", replace)
    path = files.path_of(files.keep_bytes(b"sound"))
    assert [(file.path, file.size) for file in files.stored(settings.CAPTURES_DIR)] == [(path, 5)]


def test_no_row_can_name_a_file_outside_the_folders(store, settings):
    (key := settings.HOME / "secret-key").write_text("key")
    for use, path in itertools.product(
        (files.local, files.remove), (key, settings.READINGS_DIR / "../secret-key")
    ):
        with pytest.raises(Refusal, match="not one of Harken's files"):
            use(path)
    assert not files.remove(files.path_of(""))


def test_a_capture_is_spared_until_its_row_has_had_time_to_commit(store, monkeypatch):
    path = files.path_of(files.keep_bytes(b"sound"))
    assert not files.remove(path)
    monkeypatch.setattr(files, "GRACE", timedelta(seconds=-5))
    assert files.remove(path)
    assert not list(files.stored(path))


def test_bytes_that_arrive_again_count_as_new(db, move):
    move("")
    os.utime(path := files.path_of(files.keep_bytes(b"sound")), (0, 0))
    files.keep_bytes(b"sound")
    assert not files.remove(path)


def test_a_capture_is_not_removed_while_its_bytes_arrive_again(db, move, monkeypatch):
    move("")
    os.utime(path := files.path_of(files.keep_bytes(b"sound")), (0, 0))
    removed = []
    monkeypatch.setattr(os, "utime", lambda _path: removed.append(beside(files.remove, path)))
    files.keep_bytes(b"sound")
    assert removed == [False]
    assert path.exists()


@pytest.mark.embedded
def test_the_cache_keeps_what_is_in_use_and_what_fits(s3, db, settings, monkeypatch):
    settings.CACHE_BYTES = 250
    paths = [files.path_of(files.keep_bytes(bytes([n]) * 100)) for n in range(5)]
    with file_cache.for_long_work():
        files.local(paths[0])
    files.local(paths[0])
    files.local(paths[1])
    file_cache.trim()
    assert all(path.exists() for path in paths)

    later_s = time.time() + 3600
    monkeypatch.setattr(file_cache, "time", mock.Mock(time=lambda: later_s))
    files.keep_bytes(b"which makes room")
    assert [path.exists() for path in paths] == [True, True, False, False, False]
    assert files.local(paths[4]).read_bytes() == bytes([4]) * 100


@pytest.mark.embedded
def test_a_host_with_an_empty_home_does_any_job(s3, move, machine, people, work, tmp_path):
    admin = people["admin"]

    def work_elsewhere():
        while Job.objects.filter(status="queued", due_at__lte=timezone.now()).exclude(**SLOW):
            for task in jobs.HANDLERS.keys() - SLOW["task__in"]:
                move(s3)
                jobs.drain(task)
        assert not Job.objects.exclude(error="")
        move(s3)

    clips = sounds.write(tmp_path / "clips", sounds.healthy, range(8))
    zipped = b"".join(archives.zipped((f"normal/{clip.name}", clip) for clip in clips))
    (tmp_path / "a.zip").write_bytes(zipped)
    dataset_imports.begin(tmp_path / "a.zip", "a.zip", machine.name, by=admin)
    table = tables.write(tmp_path / "a.csv", tables.pump(tables.ago(9000), 50))
    draft = imports.begin(Import(name="a.csv", timezone="UTC"), table, by=admin)
    (tmp_path / "log.csv").write_text(logs.text())
    log = log_imports.begin(Log(name="log.csv", timezone="UTC"), tmp_path / "log.csv", by=admin)
    work_elsewhere()
    assert len(Stored.of(draft).table((0, time.time()))) == 50
    assert log_choices.file_of(log).path.read_text() == logs.text()

    for clip in sounds.write(tmp_path / "clips", sounds.faulty, range(2)):
        captures.receive(machine, clip, name=clip.name)
    work_elsewhere()
    [photo] = photos.write(tmp_path, photos.good, [0])
    comment = comments.add(machine.alarms.get(), by=admin, text="", photo=photo, name="a.jpg")
    export = exports.of(machine.deployments.get())
    version = deployments.live_version(machine, "sound")
    run = version_imports.begin(version.folder, "model", by=admin)
    work_elsewhere()
    for row in (export, run):
        row.refresh_from_db()
    assert comment.path.read_bytes().startswith(b"\xff\xd8")
    assert export.ready
    assert run.version.folder.joinpath("manifest.json").exists()
    assert not list(files.stored(run.upload))


@pytest.mark.embedded
@pytest.mark.parametrize("trouble", ["no server", "no bucket"])
def test_with_s3_away_a_sender_hears_503_and_a_job_waits(s3, move, machine, api, work, trouble):
    def send(seed):
        body = {"machine": machine.name, "file": SimpleUploadedFile("a.wav", sounds.healthy(seed))}
        return api("admin").post("captures/", body, format="multipart")

    assert send(0).status_code == 202
    with buckets.asking(free_port()) if trouble == "no server" else nullcontext():
        move(f"s3://{trouble.replace(' ', '-')}")
        assert send(1).status_code == 503
        Job.objects.update(attempts=jobs.MAX_ATTEMPTS - 1)
        with suppress(bucket.Unavailable):
            jobs.drain(captures.SCORE)
    assert [capture.status for capture in machine.captures.all()] == ["queued"]

    move(s3)
    Job.objects.update(due_at=timezone.now())
    work()
    assert machine.captures.get().status == "scored"


@pytest.mark.embedded
def test_a_training_run_does_not_fail_for_want_of_s3(s3, move, machine, teach):
    teach(sounds.healthy, range(8), "normal")
    move("s3://no-bucket")
    with pytest.raises(bucket.Unavailable, match="NoSuchBucket"):
        training.train(TrainingRun.objects.get().id)
    assert TrainingRun.objects.get().status in TrainingRun.UNFINISHED
