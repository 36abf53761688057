"""Photos in the loop. Those that need the pretrained network take `station`."""

import io
import os
import re
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from PIL import ExifTags, Image

from detection import silences
from feedback.baselines import learning
from feedback.imports import importing
from feedback.labelling import contradictions, labels
from feedback.models import Label, TrainingRun
from feedback.replaying import replays
from feedback.versions import datasets, runs
from ml_core.costs import Costs
from ml_core.examples import Example
from ml_core.photos import reading, weights
from ml_core.results import Kind
from plant import captures
from plant.models import Capture, Job
from tests import photos, sounds

LOGIN = "django.contrib.auth.backends.ModelBackend"


@pytest.fixture
def show(machine, tmp_path):
    """Imports photos for fan-1."""

    def show(make, seeds, *said):
        paths = photos.write(tmp_path / "shown", make, seeds)
        examples = [Example(path.name, path, machine.name, said, path.name) for path in paths]
        return importing.import_examples(examples, by=None)

    return show


@pytest.fixture
def post(machine, tmp_path):
    def post(make, seed, **options):
        [path] = photos.write(tmp_path / "posted", make, [seed])
        return captures.receive(machine, path, name=path.name, **options)

    return post


@pytest.fixture
def operator(client, people):
    client.force_login(people["operator"], LOGIN)
    return client


@pytest.fixture
def station(machine, show, work):
    photos.require_weights()
    show(photos.good, range(12), "normal")
    work()
    return machine


def upload(api, content, name="a.jpg"):
    body = {"machine": "fan-1", "file": SimpleUploadedFile(name, content)}
    return api("admin").post("captures/", body, format="multipart")


def test_the_api_takes_a_photo_by_its_content_and_refuses_bad_ones_at_once(
    api, machine, monkeypatch
):
    taken = upload(api, photos.good(0), "a.wav")
    assert (taken.status_code, taken.data["kind"], taken.data["duration_s"]) == (202, "photo", 0)
    cut = upload(api, photos.good(1)[:5000])
    assert (cut.status_code, "cut short" in cut.data["detail"]) == (400, True)
    monkeypatch.setattr(reading, "MAX_PIXELS", 1000)
    assert upload(api, photos.good(2)).status_code == 413
    assert Capture.objects.count() == 1


def test_a_photo_is_served_without_its_tags(api, machine, operator):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = b"our street"
    content = photos.encoded(photos.part(0), exif=exif, comment="our street", xmp=b"our street")
    served = operator.get(f"/clips/{upload(api, content).data['id']}/photo.jpg?large").content
    assert content.count(b"our street") == 3
    assert b"our street" not in served
    assert Image.open(io.BytesIO(served)).size == (360, 480)


def test_clips_and_photos_count_towards_their_own_baselines(machine, show, post, teach, work):
    assert str(show(photos.good, range(5), "normal")) == "Imported 5 photos."
    teach(sounds.healthy, range(4), "normal")
    post(photos.good, 9)
    work()
    counted = [learning.progress([machine], kind)[machine.id] for kind in (Kind.PHOTO, Kind.SOUND)]
    assert [(each.have, each.need) for each in counted] == [(6, 30), (4, 8)]


@pytest.mark.parametrize(("silent_hours", "reported"), [(20, False), (25, True)])
def test_a_camera_may_pause_about_as_long_as_it_has_before(shift, silent_hours, reported):
    shift.hear("." * 5, kind="photo")
    shift.wait(hours=16)
    shift.hear("." * 25, kind="photo")
    shift.wait(hours=silent_hours)
    silences.report()
    assert bool(shift.alarm) == reported


@pytest.mark.parametrize(("source", "alarms"), [("feed", 1), ("upload", 0)])
def test_black_frames_are_a_data_problem_only_from_a_camera(machine, post, work, source, alarms):
    for seed in range(3):
        post(photos.black, seed, source=source)
    work()
    assert {capture.verdict for capture in machine.captures.all()} == {"no_data"}
    assert machine.alarms.filter(data_problem=True).count() == alarms


def test_two_labels_on_one_photo_combine_or_contradict(machine, post, people):
    both, disputed = post(photos.stained, 0), post(photos.stained, 1)
    for capture, said in ((both, "stain"), (both, "pit"), (disputed, "pit"), (disputed, "normal")):
        labels.on_captures([capture], [said], Label.Source.IMPORT, None)
    frozen = datasets.freeze(runs.start(Kind.PHOTO, by=None))
    assert [each.labels for each in datasets.examples(frozen.learned)] == [("pit", "stain")]
    [dispute] = contradictions.unsettled()
    wrong = Label.objects.get(id=dispute.healthy_id)
    contradictions.settle(wrong, [dispute.other_id], by=people["supervisor"])
    assert not Label.objects.accepted().filter(statement="normal").exists()


def test_learning_waits_for_the_network_and_resumes_by_itself(
    machine, show, work, operator, monkeypatch, tmp_path
):
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    show(photos.good, range(8), "normal")
    for _ in range(3):
        work()
        Job.objects.update(due_at=timezone.now())
    assert [run.status for run in TrainingRun.objects.all()] == ["failed"]
    for url in (f"/machines/{machine.id}/", f"/clips/{machine.captures.first().id}/"):
        assert weights.FOLDER_VARIABLE in operator.get(url).text

    file = tmp_path / weights.DEFAULT / weights.FILE
    file.parent.mkdir()
    file.write_bytes(b"still being copied")
    work(skip=[runs.TRAIN])
    assert TrainingRun.objects.count() == 1

    os.utime(file, (0, 0))
    Job.objects.update(due_at=timezone.now())
    work(skip=[runs.TRAIN])
    assert TrainingRun.objects.filter(status="queued", first_baseline=True).count() == 1


def test_a_defect_alarms_with_small_evidence_and_is_replayed(station, post, work, operator):
    post(photos.good, 3, recorded_at=timezone.now() - timedelta(minutes=1))
    post(photos.stained, 50)
    work()
    shown = station.alarms.get().shown
    figures = operator.get(f"/evidence/{shown.id}/figures.json")
    assert len(figures.content) < 200_000
    assert len(shown.explanation.pictures) < 150_000
    heatmap = figures.json()["heatmap"]
    assert heatmap["layout"]["meta"]["aspect"] == 4 / 3
    [heat] = heatmap["data"]
    row, column = np.unravel_index(np.argmax(heat["z"]), np.shape(heat["z"]))
    peak = heat["x"][column] * 480, heat["y"][row] * 360
    assert peak == pytest.approx(photos.simulator.simulate(50, "stain").position, abs=35)
    assert max(shown.explanation.signature, key=shown.explanation.signature.get) == "coloured spot"

    replays.refresh()
    deployment = station.deployments.get()
    assert replays.trial(deployment).effect(Costs()).alarms_per_week > 0


def test_a_part_that_passed_is_marked_faulty_from_its_page(shift, operator):
    shift.hear(".", kind="photo")
    photo = Capture.objects.get()
    page = operator.get(f"/clips/{photo.id}/").text.split('id="faulty"')[1].split("</form>")[0]
    typed = dict(re.findall(r'name="(\w+)" value="([^"]*)"', page))
    operator.post(f"/machines/{photo.machine_id}/missed/", typed | {"faults": "crack"})
    label = Label.objects.get()
    assert (label.classes, label.excerpts.get().capture) == (("crack",), photo)
