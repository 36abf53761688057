"""What stays, however old it is and however full the disk."""

import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from detection import deployments
from detection.alarms import EXPLAIN
from detection.models import Prediction
from detection.notifications import recipients
from explain.models import Explanation
from feedback.labelling import labels
from feedback.models import Doubt, SpotCheck
from feedback.retention import holds, pieces, readings, rounds
from plant import disk, files, jobs
from plant import readings as intake
from plant.models import Action, AuditEntry, Block, Capture, Housekeeping, Machine, User
from tests import endpoints, histories
from tests.aged import ago, block, clip, go_live, is_kept, window

LONG_AGO = 2000  # days


def label(verdict, **fields):
    said = {"statement": "normal", "episode": "e", "source": "review"}
    return labels.on_predictions([verdict], [], **said | fields)


def explain(verdict, **fields):
    return Explanation.objects.create(
        prediction=verdict, record={}, healthy_start_s=0, healthy_end_s=1, **fields
    )


def alarm_on(verdict, _by):
    verdict.alarm = histories.alarm(at=verdict.end)
    verdict.save()


def trial_of(verdict, **fields):
    version = verdict.machine.deployments.first().version
    usual = {"through_id": verdict.id - 1, "judged_to": verdict.start, "kind": verdict.kind}
    return verdict.machine.shadows.create(version=version, **usual | fields)


def doubt(verdict, _by):
    elsewhere = label(window(verdict.machine, ago(1)))
    Doubt.objects.create(label=elsewhere, instead=[], strength=1, shown=verdict)


HOLDS = {
    "alarm": alarm_on,
    "label": lambda v, by: label(v),
    "withdrawn label": lambda v, by: label(v, withdrawn_at=v.end),
    "explanation": lambda v, by: explain(v),
    "owed explanation": lambda v, by: jobs.enqueue(EXPLAIN, v.id),
    "spot check": lambda v, by: SpotCheck.objects.create(machine=v.machine, prediction=v),
    "doubt": doubt,
    "shadow": lambda v, by: trial_of(v),
    "disagreement": lambda v, by: trial_of(v, ended_at=v.end).disagreements.create(
        first=v, end=v.end, live={}, candidate={}
    ),
    "waiting baseline": lambda v, by: v.machine.rebaselines.create(
        kind=v.kind, reason="repair", start=v.start, by=by
    ),
}


@pytest.fixture
def admin(db):
    return User.objects.create(username="admin", role="admin")


@pytest.fixture
def full(monkeypatch):
    """A disk that has room again once `full.until()` is true."""
    state = SimpleNamespace(until=lambda: False)

    def usage(_folder):
        return SimpleNamespace(used=100 * disk.GB, free=50 * disk.GB * state.until())

    monkeypatch.setattr(shutil, "disk_usage", usage)
    return state


def tidy():
    rounds.run()
    assert Housekeeping.get().error == ""


def test_every_reference_to_a_capture_or_verdict_has_been_thought_through():
    """A new one holds the row that it names. Add it here once `holds` has any span it needs too."""
    found = {str(field) for target in (Capture, Prediction) for field in holds.references(target)}
    assert found == {
        *("feedback.Excerpt.capture", "explain.Explanation.healthy"),
        *("detection.Alarm.trigger", "detection.Alarm.shown", "detection.Notification.shown"),
        *("detection.Disagreement.first", "explain.Explanation.prediction"),
        *("feedback.SpotCheck.prediction", "feedback.Doubt.shown"),
        "detection.ModelVersion_healthy_clips.capture",
    }


@pytest.mark.parametrize("hold", HOLDS)
def test_a_held_clip_stays_with_its_verdict(old, admin, full, hold):
    unheld, held = clip(old, ago(LONG_AGO + 1)), clip(old, ago(LONG_AGO))
    HOLDS[hold](held.predictions.get(), admin)
    tidy()
    assert (is_kept(unheld), is_kept(held)) == (False, True)
    assert list(old.captures.all()) == [held]
    assert held.predictions.exists()


@pytest.mark.parametrize(
    "hold",
    [
        *HOLDS.values(),
        lambda v, by: v.machine.misses.create(start=v.start, end=v.end, author=by),
    ],
    ids=[*HOLDS, "missed fault"],
)
def test_held_readings_stay_with_those_just_before(old, admin, full, hold):
    _unheld, *held = (block(old, ago(LONG_AGO, minutes)) for minutes in (-120, -30, 0))
    newest = block(old, ago(400))  # the next verdict looks back at it
    _unheld, verdict = window(old, ago(LONG_AGO, -119)), window(old, ago(LONG_AGO, 0.75))
    hold(verdict, admin)
    tidy()
    assert list(old.blocks.all()) == [*held, newest]
    assert all(each.path.exists() for each in held)
    assert list(old.predictions.filter(end__lt=ago(9))) == [verdict]


def test_what_is_unjudged_or_shown_as_healthy_stays(old, full):
    healthy = clip(old, ago(LONG_AGO))
    explain(clip(old, ago(0)).predictions.get(), healthy=healthy)
    owed = [clip(old, ago(LONG_AGO), "", status=status) for status in ("queued", "failed")]
    unscored, _newest = block(old, ago(LONG_AGO)), block(old, ago(0))
    intake.owe(old, (unscored.start_s, unscored.end_s))
    learning = Machine.objects.create(name="new")
    first = clip(learning, ago(LONG_AGO), "")
    block(learning, ago(LONG_AGO)), block(learning, ago(0))
    tidy()
    assert all(map(is_kept, [healthy, *owed, first]))
    assert Block.objects.count() == 4


def test_a_hold_that_comes_while_blocks_are_being_chosen_counts(old):
    chosen, _newest = block(old, ago(LONG_AGO)), block(old, ago(0))
    [(_end_s, id)] = readings.oldest(old, ago(1))
    label(window(old, ago(LONG_AGO, 0.75)))
    assert (id, readings.remove(old, [id])) == (chosen.id, 0)


def test_a_verdict_comes_out_the_same_from_the_readings_that_are_kept(sensed, monkeypatch):
    monkeypatch.setattr(holds, "LEAST_LEAD_S", 0)  # so that the model's own memory must do
    model = deployments.load(sensed.deployments.get().version.folder)
    minutes = 3 * model.pace(sensed.key).memory_s // 60
    stored = [block(sensed, ago(500, minute)) for minute in range(minutes)]
    block(sensed, ago(0))
    verdict = window(sensed, ago(500, minutes - 0.75))
    before = list(model.predict(sensed.key, *verdict.data))
    alarm_on(verdict, None)
    readings.expire(sensed, ago(397))
    assert before[0].score is not None
    assert list(model.predict(sensed.key, *verdict.data)) == before
    assert [each.path.exists() for each in stored[:: minutes // 2]][:2] == [False, True]
    assert sensed.blocks.exclude(origin=None).exists()


def test_the_oldest_goes_first_for_room_and_people_are_told_once(old, admin, full, monkeypatch):
    monkeypatch.setattr(pieces, "SIZE", 1)
    go_live(other := Machine.objects.create(name="fan-2"), "sound")
    second, fourth = clip(old, ago(8), "unknown"), clip(old, ago(6))
    first, third, _newest = clip(other, ago(9)), block(old, ago(7)), block(old, ago(0))
    full.until = lambda: not third.path.exists()
    with endpoints.serving() as server:
        recipients.save(by=None, name="Office", url=server.url)
        tidy()
        assert [is_kept(each) for each in (first, second, fourth)] == [False, False, True]
        assert Housekeeping.get().cut_to.timestamp() == third.end_s
        full.until = lambda: False
        just_now = clip(old, timezone.now() - timedelta(minutes=50))
        tidy()
    assert (is_kept(fourth), is_kept(just_now)) == (False, True)
    assert [each["event"] for each in server.got] == ["disk_short"]
    said = AuditEntry.objects.filter(action=Action.MADE_ROOM).first().detail
    assert "Nothing more can be removed" in said


def test_todays_healthy_clips_make_room_before_any_history_does(old, full):
    flagged, readings, _newest = (
        clip(old, ago(50), "unknown"),
        block(old, ago(300)),
        block(old, ago(0)),
    )
    hourly, spare = clip(old, ago(0, -300)), clip(old, ago(0, -299))
    full.until = lambda: not spare.path.exists()
    tidy()
    assert [is_kept(each) for each in (flagged, hourly, spare)] == [True, True, False]
    assert readings.path.exists()
    assert "thinned" in AuditEntry.objects.get(action=Action.MADE_ROOM).detail


@pytest.mark.embedded  # on PostgreSQL, a connection's own lock does not stand in its way
def test_nothing_is_given_up_for_room_during_a_backup(old, full):
    spared = clip(old, ago(8))
    with files.spared():
        tidy()
    assert is_kept(spared)
