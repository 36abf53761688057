from dataclasses import replace

import numpy as np
import pytest

from ml_core import model
from ml_core.detector import Job
from ml_core.errors import Refusal
from ml_core.sound.training_set import gather, thinned


@pytest.fixture
def fan(healthy_examples):
    return [example for example in healthy_examples if example.machine == "fan"]


def test_a_machine_with_too_few_clips_is_left_out_with_a_note(fan, studio):
    job = Job()
    assert list(gather(fan + studio.examples("pump", 7), job).healthy) == ["fan"]
    assert job.notes == ["pump has 7 different healthy clips, and needs 8."]


def test_copies_count_once(fan, studio):
    assert gather(fan * 2 + studio.examples("fan", 3), Job()).digest == gather(fan, Job()).digest
    with pytest.raises(Refusal, match="fan has 4 different healthy clips"):
        gather(fan[:4] + studio.examples("fan", 4), Job())


def test_silent_clips_are_left_out_with_a_note(fan, studio):
    job = Job()
    assert len(gather([*fan, studio.example("fan", np.zeros(32000))], job).healthy["fan"]) == 14
    assert job.notes == ["Clips left out because the microphone is silent: 1."]


def test_a_clip_labelled_both_ways_is_left_out(fan):
    job = Job()
    data = gather([*fan, replace(fan[0], labels=("rub",))], job)
    assert (len(data.healthy["fan"]), data.labelled) == (13, {})
    assert "both normal and not normal" in job.notes[0]


def test_it_is_left_out_by_a_method_that_learns_no_faults_too(fan):
    fitted = model.fit([*fan, replace(fan[0], labels=("rub",))], method="baseline")
    assert fitted.dataset == model.fit(fan[1:]).dataset


def test_a_damaged_file_is_refused_by_name(fan, tmp_path):
    (tmp_path / "broken.wav").write_bytes(b"RIFF")
    with pytest.raises(Refusal, match=r"broken\.wav"):
        gather([*fan, replace(fan[0], source=tmp_path / "broken.wav")], Job())


def test_only_the_span_of_an_example_is_read(fan):
    (*excerpts,) = gather([replace(each, span=(1, 3)) for each in fan], Job()).healthy["fan"]
    assert {len(excerpt.read().samples) for excerpt in excerpts} == {32000}


def test_thinning_spares_small_episodes(fan):
    examples = [replace(example, episode="long") for example in fan[2:]] + fan[:2]
    kept = thinned(gather(examples, Job()).healthy["fan"], 4)
    assert len(kept) == 4
    assert {excerpt.example for excerpt in kept} > set(fan[:2])
