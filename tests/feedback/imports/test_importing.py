from datetime import timedelta

import numpy as np
import pytest
import soundfile
from django.utils import timezone

from detection import status
from feedback.baselines import learning
from feedback.imports import importing
from feedback.models import Label, TrainingRun
from ml_core.errors import Refusal
from ml_core.examples import Example
from plant.models import Capture, Machine
from tests import sounds


def state(machine):
    return status.of([machine])[0].state


def test_eight_healthy_clips_go_live_unaided(machine, teach, work):
    teach(sounds.healthy, range(7), "normal")
    teach(sounds.silent, [1], "normal")
    work()
    assert state(machine) == "learning"
    assert "7 of the 8" in learning.outlook([machine], "sound")[0]
    teach(sounds.healthy, [7], "normal")
    work()
    assert state(machine) == "normal"
    assert not machine.captures.filter(verdict="").exists()


def test_a_feed_goes_live_after_thirty_clips_and_learns_no_more(machine, send):
    for _ in range(29):
        assert send(sounds.healthy).status == "scored"
    assert state(machine) == "learning"
    assert send(sounds.healthy).status == "scored"
    assert state(machine) == "normal"
    send(sounds.healthy)
    assert Label.objects.count() == 30


def test_a_clip_sent_while_the_baseline_trains_gets_its_verdict(machine, teach, send):
    teach(sounds.healthy, range(10), "normal")
    assert send(sounds.faulty).verdict == "unknown"


def test_a_first_baseline_reads_healthy_clips_alone(machine, teach, work):
    teach(sounds.faulty, range(50, 56), sounds.FAULT)
    teach(sounds.healthy, range(10), "normal")
    work()
    assert TrainingRun.objects.get().learned.tally() == [("healthy", 10)]
    assert not machine.alarms.exists()


def test_history_is_scored_but_never_learned_from_and_raises_nothing(machine, teach, work):
    teach(sounds.faulty, range(40, 75))
    work()
    assert state(machine) == "learning"
    teach(sounds.healthy, range(10), "normal")
    work()
    assert machine.captures.filter(source="history", verdict="unknown").count() == 35
    assert not machine.alarms.exists()


def test_repeating_an_import_adds_nothing(teach):
    teach(sounds.healthy, range(8), "normal")
    report = teach(sounds.healthy, range(8), "normal")
    assert str(report) == "Imported 0 clips. 8 were already here."
    assert (Capture.objects.count(), Label.objects.count(), TrainingRun.objects.count()) == (
        8,
        8,
        1,
    )


def test_a_clip_imported_under_another_label_supersedes_the_first(teach):
    teach(sounds.healthy, [0], "normal")
    assert teach(sounds.healthy, [0], "leak").relabelled == 1
    assert Label.objects.accepted().get().classes == ("leak",)


def test_one_bad_file_and_nothing_is_imported(db, tmp_path):
    paths = sounds.write(tmp_path, sounds.healthy, range(3))
    paths[2].write_text("not sound")
    with pytest.raises(Refusal, match=paths[2].name):
        importing.import_examples(
            [Example(p.name, p, "m", ("normal",), "") for p in paths], by=None
        )
    assert not Machine.objects.exists()


def test_one_clip_under_two_labels_is_refused(db, tmp_path):
    [path] = sounds.write(tmp_path, sounds.healthy, [0])
    examples = [Example(label, path, "m", (label,), "") for label in ("normal", "leak")]
    with pytest.raises(Refusal, match="another label"):
        importing.import_examples(examples, by=None)


def test_clips_uploaded_to_be_checked_never_become_the_baseline(machine, send):
    def five_minutes(seed):
        return sounds.wav(np.concatenate([sounds.samples(i, sounds.FAULT) for i in range(110)]))

    assert send(five_minutes, source=Capture.Source.UPLOAD).status == "scored"
    assert not Label.objects.exists()


def test_a_feed_that_began_by_repeating_itself_still_goes_live(machine, send, monkeypatch):
    monkeypatch.setitem(learning.NEED_FED, "sound", 10)
    for _ in range(10):
        send(lambda seed: sounds.healthy(seed % 3), recorded_at=timezone.now())
    assert learning.progress([machine], "sound")[machine.id].stalled
    for _ in range(5):
        TrainingRun.objects.update(finished_at=timezone.now() - timedelta(minutes=6))
        send(sounds.healthy)
    assert state(machine) == "normal"


def test_a_machine_that_a_first_run_leaves_out_says_why(machine, work, tmp_path):
    paths = sounds.write(tmp_path, sounds.healthy, range(8))
    twin = tmp_path / "twin.flac"
    soundfile.write(twin, *soundfile.read(paths[0]))
    examples = [Example(p.name, p, "other", ("normal",), p.name) for p in paths]
    examples += [Example(p.name, p, "fan-1", ("normal",), p.name) for p in [twin, *paths[:7]]]
    importing.import_examples(examples, by=None)
    work()
    assert "fan-1" in machine.runs.get().version.notes[0]
    assert learning.progress([machine], "sound")[machine.id].stalled
    assert not Capture.objects.filter(status="queued").exists()
