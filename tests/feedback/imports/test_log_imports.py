from dataclasses import asdict, replace
from datetime import UTC, datetime

import pytest
from django.core.exceptions import PermissionDenied

from feedback.imports import log_choices, log_drafts, log_imports, log_previews
from feedback.imports.log_choices import Choices
from feedback.labelling import contradictions, healthy, labels
from feedback.models import Label, Log
from feedback.versions import datasets, runs
from ml_core.errors import Refusal
from ml_core.tables.logs import Events
from plant import audit, captures, files
from plant.errors import Conflict
from plant.stored import Stored
from tests import logs, photos, sounds
from tests.logs import DAY, day

CHOICES = Choices(machines={"F1": "FAN-1"}, faults={"E1": "Leak", "E2": "wear", "E3": "leak"})
LABELLED = [
    (2, 3, "leak"),
    (3, 5, "leak", "wear"),
    (5, 6, "wear"),
    (6, 37, "normal"),
    (37, 40, "leak"),
]


@pytest.fixture
def begin(machine, tmp_path):
    def begin(text=None, **choices):
        (file := tmp_path / "log.csv").write_text(text or logs.text())
        chosen = asdict(replace(CHOICES, **choices))
        log = Log(name="log.csv", sha256=files.digest(file), timezone="UTC", choices=chosen)
        return log_imports.begin(log, file, by=None)

    return begin


def preview(log):
    return log_previews.preview(log.name, log_choices.file_of(log).events(), Choices.of(log))


def accept(log, by=None):
    return log_imports.accept(log, preview(log), by=by)


def labelled():
    return sorted(
        (*(round((time_s - day(0)) / DAY) for time_s in excerpt.span), *label.classes)
        for label in Label.objects.accepted().filter(source="log", kind="sensors")
        for excerpt in label.excerpts.all()
    )


def test_a_log_teaches_a_first_baseline_and_undoing_it_ends_that(
    machine, begin, bring, work, people
):
    bring(logs.history())
    log = begin()
    assert str(accept(log, people["admin"])) == "Labelled 3 episodes."
    assert labelled() == LABELLED
    examples = datasets.examples(list(log.labels.order_by("start")))
    assert [e.episode == examples[0].episode for e in examples] == [True] * 3 + [False] * 2
    assert examples[-1].source.table(examples[-1].span).span == (day(37), day(40) - 1800)
    work()
    assert machine.deployments.exists()

    log_imports.undo(log, by=people["admin"])
    work()
    assert (labelled(), machine.deployments.exists()) == ([], False)
    trail = [(entry.action, entry.actor.username) for entry in audit.history_of(log)]
    assert trail == [("log_imported", "admin"), ("import_undone", "admin")]
    with pytest.raises(Conflict):
        log_imports.undo(log, by=None)
    accept(log)
    assert (labelled(), log.stands) == (LABELLED, True)


def test_a_preview_counts_episodes_hours_and_readings_and_saves_nothing(begin, bring):
    bring(logs.history(4, 38))
    [part] = preview(begin()).parts
    hours = [
        (t.name, t.episodes, *map(round, (t.hours, t.shared_hours, t.stored_hours)))
        for t in part.tallies
    ]
    assert hours == [("normal", 1, 743, 0, 743), ("leak", 2, 144, 48, 48), ("wear", 1, 72, 48, 48)]
    assert [remark.split(".")[0] for remark in part.remarks] == [
        "Events of other codes within the healthy time: 1"
    ]
    assert not Label.objects.exists()


def test_with_no_quiet_gap_the_longest_is_given(begin, bring):
    bring(logs.history())
    [remark] = preview(begin(strict=True)).parts[0].remarks
    assert "no quiet gap" in remark
    assert "lasts 19.9 days" in remark


def test_labels_need_readings_and_a_repeat_labels_only_those_that_are_new(begin, bring):
    log = begin()
    with pytest.raises(Refusal, match="import the readings first"):
        accept(log)
    bring(logs.history(0, 6))
    assert accept(log).episodes == 1
    bring(logs.history(6, 60))
    assert accept(log).episodes == 2
    assert accept(begin()).episodes == 0
    assert labelled() == LABELLED
    assert accept(begin(logs.text([*logs.EVENTS, (50, "E2", "")]))).episodes == 1
    assert labelled() == [*LABELLED, (47, 50, "wear")]


def test_the_same_log_with_other_choices_must_wait_for_an_undo(begin, bring, people):
    bring(logs.history())
    accept(log := begin())
    with pytest.raises(Conflict, match="undo that first"):
        accept(begin(before_days=5))
    with pytest.raises(Conflict):
        log_imports.choose(log, Choices(), by=people["admin"])
    with pytest.raises(Conflict):
        log_imports.discard(log)


def test_of_two_who_accept_at_once_one_is_refused(begin, bring, people):
    bring(logs.history())
    stale = preview(log := begin())
    with pytest.raises(PermissionDenied):
        accept(log, people["supervisor"])
    accept(begin())
    with pytest.raises(Conflict):
        log_imports.accept(log, stale, by=None)
    assert labelled() == LABELLED


def test_a_known_fault_is_not_healthy_and_a_struck_label_stays_out(begin, bring, people):
    bring(logs.history())
    bring(logs.history(10, 12), "imbalance")
    accept(log := begin())
    assert [row for row in labelled() if "normal" in row] == [(6, 10, "normal"), (12, 37, "normal")]
    healthy.strike(log.labels.get(statement="normal"), by=people["supervisor"])
    assert accept(log).episodes == 0


def test_suspect_history_is_not_healthy_though_no_worker_has_checked_it(begin, bring):
    history = logs.history()
    history.values[10 * 48 : 12 * 48] += 50
    bring(history)
    accept(begin())
    (_start, until, _class), (since, *_rest) = [row for row in labelled() if "normal" in row]
    assert 9 <= until <= 10 < 12 <= since <= 13


def test_timed_clips_are_labelled_once_and_many_are_thinned(machine, begin, tmp_path, monkeypatch):
    monkeypatch.setattr(log_drafts, "MAX_CLIPS", 2)
    days = [4, 10, 11, 12, 45]
    for number, path in zip(days, sounds.write(tmp_path, sounds.healthy, range(5)), strict=True):
        at = datetime.fromtimestamp(day(number), UTC)
        captures.receive(machine, path, name=str(number), recorded_at=at)
    accept(log := begin())
    said = {one.classes: [e.capture.name for e in one.excerpts.all()] for one in log.labels.all()}
    assert said == {("leak", "wear"): ["4"], ("normal",): ["10", "12"]}
    assert accept(log).episodes == 0


def test_a_log_does_not_label_timed_photos_as_sound(machine, begin, tmp_path):
    [clip], [photo] = (
        sounds.write(tmp_path, sounds.healthy, [0]),
        photos.write(tmp_path, photos.good, [0]),
    )
    for path in (clip, photo):
        captures.receive(
            machine, path, name=path.name, recorded_at=datetime.fromtimestamp(day(4), UTC)
        )
    accept(log := begin())
    assert [e.capture.name for one in log.labels.all() for e in one.excerpts.all()] == [clip.name]


def test_many_events_take_no_more_queries_than_few(begin, bring, django_assert_max_num_queries):
    bring(logs.history())
    log = begin(logs.text([(1 + n / 8, "E1", "") for n in range(400)]), before_days=0.05)
    with django_assert_max_num_queries(60):
        assert accept(log).episodes == 400


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"faults": {}}, "at least one code"),
        ({"faults": {"E1": "Normal"}}, "cannot be the name"),
        ({"machines": {"F1": ""}}, "which of Harken's machines"),
        ({"before_days": 21}, "fewer than"),
        ({"quiet_days": float("nan")}, "fewer than"),
    ],
)
def test_choices_that_make_no_sense_are_refused(begin, choices, cause):
    with pytest.raises(Refusal, match=cause):
        log_previews.preview(
            "log.csv", log_choices.file_of(begin()).events(), replace(CHOICES, **choices)
        )


def test_a_fault_is_first_named_by_whatever_tells_its_code_from_the_others():
    said = {"1": "Oil + air", "Leak": "Found on a round", "3": "n/a", "4": "n/a", "5": "n/a"}
    events = Events([], [], [], [*said, "1"], [*said.values(), ""])
    found = [(code.code, code.events, code.suggested) for code in log_choices.codes(events)]
    assert found[:2] == [("1", 2, "oil air"), ("3", 1, "code 3")]
    assert found[-1] == ("Leak", 1, "leak")


def test_a_log_that_was_settled_and_undone_can_be_used_again(machine, begin, bring, people):
    bring(logs.history())
    accept(log := begin())
    fault = labels.on_readings(Stored(machine.id), [(day(10), day(10.1))], ["x"], "review", None)
    healthy_label = Label.objects.accepted().get(statement="normal")
    contradictions.settle(healthy_label, {fault.id}, by=people["supervisor"])
    log_imports.undo(log, by=None)
    accept(log)
    assert [span for span in labelled() if "normal" in span] == [
        (6, 10, "normal"),
        (10, 37, "normal"),
    ]


def test_undoing_a_later_export_leaves_the_baseline_of_the_earlier(machine, begin, bring, work):
    bring(logs.history(0, 90))
    events = [(5, "E1", ""), (40, "I9", "")]
    accept(begin(logs.text(events)))
    work()
    accept(later := begin(logs.text([*events, (70, "I9", "")])))
    log_imports.undo(later, by=None)
    assert machine.deployments.exists()


def test_no_data_is_both_learned_and_held_out(machine, begin, bring, monkeypatch):
    monkeypatch.setattr(datasets, "_bucket", lambda episode: 0)
    bring(logs.history(0, 99))
    accept(begin(logs.text([*((n, "E1", "") for n in range(5, 50, 5)), (6, "E2", "")])))
    labels.on_readings(Stored(machine.id), [(day(19), day(19.5))], ["leak"], "review", None)
    frozen = datasets.freeze(runs.start("sensors", by=None))
    assert len(frozen.held_out) == 5  # of ten, since five are kept to learn from
    assert not {each.episode for each in frozen.held_out} & {e.episode for e in frozen.learned}
    assert not any(
        each.start.timestamp() < day(19.2) < each.end.timestamp() for each in frozen.held_out
    )
