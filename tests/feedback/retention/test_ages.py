"""What goes when."""

from datetime import timedelta

import pytest
from axes.models import AccessLog
from django.contrib.sessions.models import Session
from django.core.exceptions import PermissionDenied
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from feedback.retention import pieces, rounds
from plant import audit, files
from plant.models import Action, AuditEntry, Capture, Housekeeping, Job, Machine
from tests import histories, sounds
from tests.aged import age, ago, block, clip, go_live, is_kept, window


def tidy():
    Housekeeping.note(thorough_at=None)
    rounds.run()
    assert Housekeeping.get().error == ""


def test_unflagged_clips_stay_a_day_and_then_one_an_hour_for_ninety(old, monkeypatch):
    monkeypatch.setattr(pieces, "SIZE", 2)  # so that an hour is cut in pieces
    fresh = [clip(old, ago(0, minutes)) for minutes in (1, 2)]
    hours = [clip(old, ago(2, minutes)) for minutes in (0, 5, 5, 59, 60, 61, 119)]
    last, past = clip(old, ago(89)), clip(old, ago(91))
    for _again in range(2):
        tidy()
        assert [is_kept(each) for each in hours] == [True, False, False, False, True, False, False]
    assert [is_kept(each) for each in (*fresh, last, past)] == [True, True, True, False]
    assert old.predictions.count() == old.captures.filter(verdict="normal").count() == 11


def test_a_silent_clip_does_not_stand_for_its_hour(old):
    clip(old, ago(2), "no_data")
    heard = clip(old, ago(2, 1))
    tidy()
    assert is_kept(heard)


def test_photos_uploads_late_and_flagged_clips_stay_longer(old):
    kept = [
        *(clip(old, ago(29, minutes), kind="photo") for minutes in (0, 1)),
        *(clip(old, ago(89, minutes), source="upload") for minutes in (0, 1)),
        clip(old, ago(200), received_at=ago(0)),
        clip(old, ago(1000), "unknown"),
        clip(old, ago(31), kind="photo"),
    ]
    gone = [clip(old, ago(31, 1), kind="photo"), clip(old, ago(1100), "unknown")]
    tidy()
    assert all(map(is_kept, kept))
    assert not any(map(is_kept, gone))


def test_a_file_stays_while_anything_shares_it(old, people):
    go_live(other := Machine.objects.create(name="fan-2"), "sound")
    twins = [clip(other, ago(0), content=b"twin"), clip(old, ago(100), content=b"twin")]
    pictured = clip(old, ago(100), kind="photo")
    histories.alarm().comments.create(author=people["admin"], photo=pictured.sha256)
    tidy()
    assert Capture.objects.with_file().get() == twins[0]
    assert twins[0].path.exists()
    assert pictured.path.exists()


def test_readings_stay_thirteen_months_and_scores_three_years(old):
    blocks = [block(old, ago(days)) for days in (400, 390, 0)]
    windows = [window(old, ago(days)) for days in (1100, 1090)]
    clips = [clip(old, ago(1100)), clip(old, ago(1090)), clip(old, ago(1100), source="history")]
    tidy()
    assert list(old.blocks.all()) == blocks[1:]
    assert [each.path.exists() for each in blocks] == [False, True, True]
    assert list(old.predictions.filter(capture=None)) == windows[1:]
    assert set(old.captures.all()) == set(clips[1:])


def test_old_records_go_but_not_the_history_of_evidence(old, people):
    audit.record(Action.ACKNOWLEDGED, histories.alarm())
    AuditEntry.objects.update(at=ago(1100))
    audit.record(Action.MACHINE_CHANGED, old)
    for days, status in ((31, "failed"), (29, "failed"), (31, "queued")):
        Job.objects.create(task="explain.x", subject_id=days, status=status, due_at=ago(days))
    for days in (1, -1):
        Session.objects.create(session_key=days, expire_date=ago(days))
    AccessLog.objects.filter(id=AccessLog.objects.create().id).update(attempt_time=ago(91))
    tidy()
    assert [each.action for each in AuditEntry.objects.all()] == ["machine_changed", "acknowledged"]
    left = Job.objects.filter(task="explain.x").values_list("subject_id", "status")
    assert set(left) == {(29, "failed"), (31, "queued")}
    assert (Session.objects.get().session_key, AccessLog.objects.count()) == ("-1", 0)


def test_an_admin_changes_the_periods(old, people):
    both = [clip(old, ago(5, minutes)) for minutes in (0, 1)]
    with pytest.raises(PermissionDenied):
        rounds.change(by=people["supervisor"], clips_days=7)
    rounds.change(by=people["admin"], clips_days=7, hourly_days=3, audit_days=1096)
    tidy()
    assert all(map(is_kept, both))
    said = AuditEntry.objects.get(action=Action.RETENTION_CHANGED).detail
    assert said == "Every clip: 1 → 7; One clip and photo an hour: 90 → 3"


def test_a_clock_that_jumps_ahead_does_not_take_everything(old, monkeypatch):
    month_old = clip(old, ago(30))
    tidy()
    wrong = timezone.now() + timedelta(3650)
    monkeypatch.setattr(timezone, "now", lambda: wrong)
    tidy()
    assert is_kept(month_old)


def test_a_clock_that_was_behind_for_a_while_delays_nothing(old, monkeypatch):
    tidy()
    with monkeypatch.context() as meanwhile:
        wrong = timezone.now() - timedelta(3650)
        meanwhile.setattr(timezone, "now", lambda: wrong)
        tidy()
    expired = clip(old, ago(200))
    tidy()
    assert not is_kept(expired)


def test_importing_a_cleared_file_again_adds_nothing_and_can_label_it(old, teach):
    teach(sounds.healthy, [1])
    old.captures.update(received_at=ago(100), recorded_at=ago(100), verdict="normal")
    Job.objects.all().delete()
    age((capture := old.captures.get()).path, ago(100))
    tidy()
    assert not is_kept(capture)
    assert teach(sounds.healthy, [1], "normal").added == 0
    assert [part.excerpt.source for part in old.labels.get().parts] == [capture.path]
    assert is_kept(capture)


def test_files_that_no_row_names_go_after_a_while(old, settings):
    named = [clip(old, ago(10 + n)).path for n in range(3)] + [
        block(old, ago(n)).path for n in (9, 8)
    ]
    (lost := block(old, ago(7))).delete()
    stray, new = (files.path_of(files.keep_bytes(content)) for content in (b"stray", b"new"))
    (upload := settings.READINGS_DIR / "upload-99").touch()
    (own := settings.READINGS_DIR / "notes.txt").touch()
    for path in (stray, upload, own):
        age(path, ago(3))
    tidy()
    assert all(path.exists() for path in (*named, new, own))
    assert not any(path.exists() for path in (stray, upload, lost.path))
    sizes = Housekeeping.get().sizes
    assert sizes["captures"] == sum(path.stat().st_size for path in (*named[:3], new))


def test_another_databases_files_are_not_taken_for_orphans(old):
    theirs = [age(files.path_of(files.keep_bytes(b"%d" % n)), ago(9)) for n in range(3)]
    clip(old, ago(3))
    for n in range(9):
        files.keep_bytes(b"too young to count %d" % n)
    tidy()
    assert all(path.exists() for path in theirs)


def test_a_file_that_is_older_than_the_database_is_never_its_orphan(old):
    MigrationRecorder.Migration.objects.update(applied=ago(8))
    theirs = age(files.path_of(files.keep_bytes(b"theirs")), ago(9))
    for days in (3, 4, 5):
        clip(old, ago(days))
    tidy()
    assert theirs.exists()


def test_what_a_backup_spared_goes_later_however_much_it_is(old):
    spared = [clip(old, ago(3), cleared=True).path for _ in range(3)]
    tidy()
    assert not any(path.exists() for path in spared)


def test_one_host_at_a_time_takes_a_round_each_hour(old):
    assert [rounds.claim(), rounds.claim()] == [True, False]
    Housekeeping.note(busy_at=None, ended_at=timezone.now())
    assert not rounds.claim()
    Housekeeping.note(busy_at=ago(1), ended_at=ago(1))  # whoever was at it has died
    assert rounds.claim()


@pytest.mark.parametrize("kind", ["sound", "photo", "sensors"])
def test_pages_say_that_data_is_no_longer_kept(old, people, client, kind):
    if kind == "sensors":
        page, missing = f"/windows/{window(old, ago(500)).id}/", []
    else:
        capture = clip(old, ago(100), kind=kind)
        page = f"/clips/{capture.id}/"
        missing = [f"{page}photo.jpg", f"/evidence/{capture.predictions.get().id}/signal.wav"]
    tidy()
    client.force_login(people["operator"])
    shown = client.get(page).text
    assert "no longer kept" in shown
    assert "photo.jpg" not in shown
    assert all(client.get(url).status_code == 404 for url in missing)
    assert not Job.objects.filter(task__startswith="explain").exists()
