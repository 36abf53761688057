from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from ml_core.errors import Refusal
from plant import captures, files
from plant.models import Capture, Job
from tests import sounds


@pytest.fixture
def clip(tmp_path):
    return sounds.write(tmp_path, sounds.healthy, [0])[0]


def test_an_accepted_clip_is_on_disk_with_its_job(machine, clip):
    capture = captures.receive(machine, clip, name="a.wav")
    assert capture.path.read_bytes() == clip.read_bytes()
    assert Job.objects.get().subject_id == capture.id


def test_a_repeat_is_the_same_bytes_with_the_same_time_or_none(machine, clip):
    noon = timezone.now() - timedelta(hours=1)
    first = captures.receive(machine, clip, name="a.wav", recorded_at=noon)
    assert captures.receive(machine, clip, name="b.wav", recorded_at=noon) == first
    assert captures.receive(machine, clip, name="a.wav") == first
    later = noon + timedelta(minutes=1)
    assert captures.receive(machine, clip, name="a.wav", recorded_at=later) != first
    assert Job.objects.count() == 2


def test_a_file_that_is_not_sound_stores_nothing(machine, tmp_path):
    text = tmp_path / "notes"
    text.write_text("not sound at all")
    with pytest.raises(Refusal, match=r"^notes\.wav: [^\n]+$"):
        captures.receive(machine, text, name="notes.wav")
    assert not Capture.objects.exists()
    assert not files.path_of(files.digest(text)).exists()


@pytest.mark.parametrize("year", [1970, 2999])
def test_a_time_from_a_wrong_clock_is_refused(machine, clip, year):
    with pytest.raises(Refusal, match="clock"):
        captures.receive(machine, clip, name="a.wav", recorded_at=datetime(year, 1, 1, tzinfo=UTC))


def test_a_clip_sent_with_no_time_ended_as_it_arrived(machine, clip):
    capture = captures.receive(machine, clip, name="a.wav")
    assert capture.time_at(capture.duration_s) == capture.received_at


def test_a_recording_cannot_end_in_the_future(machine, clip):
    begun = timezone.now() + captures.CLOCK_TOLERANCE - timedelta(seconds=1)
    with pytest.raises(Refusal, match="clock"):
        captures.receive(machine, clip, name="a.wav", recorded_at=begun)
