import numpy as np

from detection import deployments, scoring, status
from detection.models import Prediction
from feedback.models import TrainingRun
from feedback.versions import runs, training
from ml_core import captures
from plant.models import Job
from tests import sounds


def test_a_prediction_names_its_version_and_threshold(watched, send):
    capture = send(sounds.healthy)
    prediction = capture.predictions.get()
    assert (capture.status, capture.verdict) == ("scored", "normal")
    assert prediction.version == deployments.live_version(watched, "sound")
    assert prediction.score == capture.score <= prediction.threshold


def test_scoring_again_changes_nothing(watched, send):
    scoring.score([send(sounds.faulty).id])
    assert Prediction.objects.filter(history=False).count() == 1
    assert not watched.alarms.exists()


def test_silence_is_no_data(watched, send):
    assert send(sounds.silent).verdict == "no_data"
    assert status.of([watched])[0].state == "no_data"


def test_a_long_recording_takes_the_verdict_of_its_worst_window(watched, send):
    def recording(seed):
        faults = [None] * 14 + [sounds.FAULT] * 7
        return sounds.wav(np.concatenate([sounds.samples(i, f) for i, f in enumerate(faults)]))

    capture = send(recording)
    assert capture.predictions.count() > 1
    assert capture.verdict == "unknown"
    assert capture.score == max(p.score for p in capture.predictions.all())


def test_a_damaged_model_fails_the_clip_and_tells_people(watched, send):
    version = deployments.live_version(watched, "sound")
    for file in version.folder.iterdir():
        file.write_bytes(b"damaged")
    deployments.loaded.clear()
    capture = send(sounds.healthy)
    assert capture.status == "failed"
    assert capture.error == Job.objects.get(status="failed").error
    assert status.of([watched])[0].state == "no_data"


def test_a_failed_clip_is_scored_when_it_is_sent_again(watched, send):
    folder = deployments.live_version(watched, "sound").folder
    away = folder.rename(folder.with_suffix(".away"))
    deployments.loaded.clear()
    failed = send(lambda seed: sounds.healthy(99))
    away.rename(folder)
    again = send(lambda seed: sounds.healthy(99))
    assert (failed.status, again.id, again.status) == ("failed", failed.id, "scored")


def test_a_clip_that_was_being_counted_as_the_baseline_went_live_gets_its_verdict(
    machine, teach, work, send, monkeypatch
):
    teach(sounds.healthy, range(10), "normal")
    work(skip=[runs.TRAIN])
    run = TrainingRun.objects.get()
    Job.objects.filter(task=runs.TRAIN).delete()
    survey = captures.survey

    def survey_slowly(*clip):
        training.train(run.id)
        return survey(*clip)

    monkeypatch.setattr(captures, "survey", survey_slowly)
    assert send(sounds.faulty).verdict == "unknown"


def test_a_clip_that_another_worker_has_scored_meanwhile_is_left_alone(watched, send, monkeypatch):
    judged = scoring._judged

    def overtaken(waiting):
        monkeypatch.setattr(scoring, "_judged", judged)
        scoring.score([capture.id for capture in waiting])
        return judged(waiting)

    monkeypatch.setattr(scoring, "_judged", overtaken)
    assert send(sounds.faulty).predictions.count() == 1
    assert not Job.objects.exclude(error="").exists()
