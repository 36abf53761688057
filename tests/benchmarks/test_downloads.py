from collections import Counter

import pytest

from benchmarks.sound import clips, downloads
from ml_core.errors import Refusal

# A healthy clip and a faulty one, as each archive names them, and their machine.
LAYOUTS = {
    "MIMII": (
        "6_dB_fan/fan/id_00/normal/{}.wav",
        "6_dB_fan/fan/id_00/abnormal/{}.wav",
        "6_dB_fan/fan/id_00",
    ),
    "DCASE 2020": (
        "ToyCar/train/normal_id_01_{}.wav",
        "ToyCar/test/anomaly_id_01_{}.wav",
        "ToyCar/id_01",
    ),
    "DCASE 2021": (
        "fan/train/section_00_source_train_normal_{}_strenght_1_ambient.wav",
        "fan/target_test/section_00_target_test_anomaly_{}.wav",
        "fan/section_00",
    ),
}


def unpack(folder, pattern, count):
    for number in range(count):
        (file := folder / pattern.format(f"{number:08}")).parent.mkdir(parents=True, exist_ok=True)
        file.touch()


@pytest.mark.parametrize(("healthy", "faulty", "machine"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_download_is_dealt_into_even_folds(tmp_path, healthy, faulty, machine):
    unpack(tmp_path, healthy, 20)
    unpack(tmp_path, faulty, 5)
    unpack(tmp_path, "fan/test/id_01_{}.wav", 3)  # whose labels were withheld
    folds = list(clips.mimii_folds(tmp_path))
    assert len({example for _training, test in folds for example in test}) == 25
    for training, test in folds:
        assert not set(training) & set(test)
        found = Counter((example.machine, *example.labels) for example in test)
        assert found == {(machine, "normal"): 4, (machine, "abnormal"): 1}


def test_archives_that_were_not_unpacked_are_refused(tmp_path):
    (tmp_path / "6_dB_fan.zip").touch()
    with pytest.raises(Refusal, match="unpack"):
        downloads.examples(tmp_path)
