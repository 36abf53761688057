import io

import numpy as np
import pytest
import soundfile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from feedback.reviewing import reviews
from harken.pages import frame
from plant import machines
from plant.models import Capture, Machine
from tests import sounds

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def admin(client, people):
    client.force_login(people["admin"], "django.contrib.auth.backends.ModelBackend")
    return client


def test_peoples_text_stays_text(admin, alarm, people, work):
    work()
    Machine.objects.update(name=MARKUP, area=MARKUP)
    Capture.objects.update(name=MARKUP)
    answer = {"decision": "override", "faults": [MARKUP], "reason": MARKUP}
    review = reviews.submit(alarm, by=people["operator"], **answer)
    urls = [
        "/",
        "/alarms/",
        f"/alarms/{alarm.id}/",
        "/approvals/",
        "/audit/",
        "/models/",
        "/upload/",
    ]
    urls += ["/import/", f"/machines/{alarm.machine_id}/", f"/clips/{alarm.trigger.capture_id}/"]
    pages = [admin.get(url).text for url in urls]
    reviews.send_back(review, by=people["supervisor"], note=MARKUP)
    alarm.faults = [MARKUP]
    alarm.save()
    for page in [*pages, admin.get(f"/alarms/{alarm.id}/").text]:
        assert MARKUP not in page
        assert "&lt;script&gt;" in page


def test_the_second_to_answer_loses_no_typing(admin, alarm, people):
    reviews.submit(alarm, by=people["operator"], decision="confirm")
    answer = {"action": "review", "decision": "override", "reason": "A forklift stood there."}
    response = admin.post(f"/alarms/{alarm.id}/", answer)
    assert response.status_code == 409
    assert "operator has already answered" in response.text
    assert "A forklift stood there." in response.text


def test_one_bad_file_and_no_upload_is_taken(admin, machine):
    files = [SimpleUploadedFile("a.wav", sounds.healthy(0)), SimpleUploadedFile("b.wav", b"text")]
    response = admin.post("/upload/", {"machine": "fan-1", "files": files})
    assert response.status_code == 400
    assert "b.wav: " in response.text
    assert not Capture.objects.exists()


def test_both_clips_play_at_one_gain(admin, watched, send, work):
    def louder(seed):
        return sounds.wav(sounds.samples(seed) * 3)

    prediction = send(louder).predictions.get()
    admin.get(f"/clips/{prediction.capture_id}/")  # asks for its explanation
    work()
    signal, healthy = (
        soundfile.read(io.BytesIO(admin.get(f"/evidence/{prediction.id}/{name}.wav").content))[0]
        for name in ("signal", "healthy")
    )
    assert np.std(signal) / np.std(healthy) == pytest.approx(3, rel=0.3)


def test_a_stopped_worker_shows_on_every_page(admin, monkeypatch):
    monkeypatch.setattr(frame, "START_UP_S", 0)
    assert "Machines are not being watched" in admin.get("/audit/").text
    assert admin.get("/healthz").status_code == 503


@pytest.mark.parametrize("url", ["/", "/alarms/", "/audit/"])
def test_more_machines_and_alarms_take_no_more_queries(admin, alarm, url):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert admin.get(url).status_code == 200
        return len(captured)

    machines.add(machines.described("another"), by=None)
    before = queries()
    for number in range(10):
        machine = machines.add(machines.described(f"pump-{number}"), by=None)
        machine.alarms.create(started_at=alarm.started_at, trigger=alarm.trigger)
    assert queries() == before
