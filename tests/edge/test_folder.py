import io
import itertools
import os
import time

import numpy as np
import pytest
import soundfile

from harken_edge import folder, ledger
from harken_edge.clips import Broken
from tests import sounds

WAV = sounds.healthy(0)


def encoded(format):
    soundfile.write(file := io.BytesIO(), sounds.samples(0), 16_000, format=format)
    return file.getvalue()


class Watched:
    def __init__(self, tmp_path):
        self.path, self.state, self.folder = tmp_path / "watch", tmp_path, None
        self.marks = itertools.count(1000)
        self.path.mkdir()

    def start(self):
        self.stop()
        self.folder = folder.Folder(self.path, self.state)

    def stop(self):
        if self.folder:
            self.folder.changes.observer.stop()

    def take(self):
        (last := self.path / f"{next(self.marks)}.wav").symlink_to("nowhere")
        last.unlink()  # once the kernel has told of this, it has told of all before it
        while os.fsencode(last.name) not in self.folder.changes._pending:
            time.sleep(0.001)
        return list(self.folder.take()) if self.folder.look() else []

    def names(self):
        return [each.why if isinstance(each, Broken) else each.name for each in self.take()]

    def write(self, name, content=WAV, ago_s=0):
        (path := self.path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (time.time() - ago_s,) * 2)
        return path


@pytest.fixture
def watched(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "SETTLE_S", 0)
    monkeypatch.setattr(folder, "SETTLE_S", 0.01)
    yield (watched := Watched(tmp_path))
    watched.stop()


def test_each_file_is_taken_once_and_oldest_first(watched):
    for name, ago_s in {"b.WAV": 9, "day/a.wav": 5, ".c.wav": 1, "d.wav.part": 1}.items():
        watched.write(name, ago_s=ago_s)
    os.mkfifo(watched.path / "pipe.wav")
    watched.start()
    assert watched.names() == ["b.WAV", "day/a.wav"]
    (watched.path / "d.wav.part").rename(watched.path / "d.wav")
    watched.write(os.fsdecode(b"\xff.wav"))
    assert watched.names() == ["d.wav", "?.wav"]  # with no new listing
    watched.start()
    assert watched.names() == []
    watched.write("b.WAV", sounds.healthy(1))
    assert watched.names() == ["b.WAV"]


def test_a_clip_that_was_in_hand_at_a_crash_is_taken_again_under_its_id(watched):
    watched.write("a.wav")
    watched.start()
    watched.folder.look()
    in_hand = next(watched.folder.take())
    watched.start()
    assert [clip.id for clip in watched.take()] == [in_hand.id]


def test_copies_are_clips_of_their_own(watched):
    for name in "ab":
        os.utime(watched.write(f"{name}.wav"), (1e9, 1e9))
    watched.start()
    assert len({clip.id for clip in watched.take()}) == 2


@pytest.mark.parametrize(
    ("name", "held_open"), [("a.wav", False), ("a.aiff", False), ("a.flac", False), ("a.mp3", True)]
)
def test_half_a_file_is_waited_for(watched, name, held_open):
    content = encoded(name[2:].upper())
    watched.start()
    with (watched.path / name).open("wb", buffering=0) as file:
        file.write(content[: len(content) * 2 // 3])
        if not held_open:
            file.close()
        assert watched.take() == []
        with (watched.path / name).open("ab") as rest:
            rest.write(content[len(content) * 2 // 3 :])
    (clip,) = watched.take()
    assert len(clip.samples) >= sounds.SECONDS * clip.rate_hz


def test_broken_files_are_given_up_in_time_and_hold_up_nothing(watched, monkeypatch):
    monkeypatch.setattr(folder, "PATIENCE_S", 0.5)
    watched.write("empty.wav", b"", ago_s=9)
    watched.write("text.wav", b"not a sound", ago_s=8)
    watched.write("cut.wav", WAV[:-1000], ago_s=7)
    watched.write("good.wav")
    watched.start()
    assert watched.names() == ["good.wav"]
    time.sleep(0.5)
    assert watched.names() == [
        "empty.wav: the file is empty.",
        "text.wav: this is not a WAV, FLAC, OGG or MP3 sound file.",
        "cut.wav",
    ]
    assert watched.folder.waiting() == 0


def test_a_live_file_passes_a_long_queue(watched, monkeypatch):
    monkeypatch.setattr(ledger, "LONG_QUEUE", 2)
    for number, ago_s in enumerate([9000, 8000, 7000, 0]):
        watched.write(f"{number}.wav", ago_s=ago_s)
    watched.start()
    assert watched.names() == ["3.wav", "0.wav", "1.wav", "2.wav"]


def test_files_that_have_gone_are_forgotten_unless_all_have(watched):
    def remembered():
        watched.folder._list_at = watched.folder._forget_at = 0
        watched.folder.look()
        return [name for page in watched.folder.ledger.names() for name in page]

    first, second = watched.write("a.wav"), watched.write("b.wav")
    watched.start()
    watched.take()
    first.unlink()
    assert remembered() == [b"b.wav"]
    second.unlink()
    assert remembered() == [b"b.wav"]
    watched.path.rmdir()
    remembered()
    assert "cannot be read" in watched.folder.trouble


def test_a_file_that_is_replaced_under_its_old_time_is_a_new_clip(watched):
    watched.start()
    for seed in (0, 1):
        os.utime(watched.write("latest.wav", sounds.healthy(seed)), (1e9, 1e9))
        assert watched.names() == ["latest.wav"]


def test_a_file_that_is_renamed_or_given_other_rights_is_not_read_again(watched):
    path = watched.write("a.wav")
    watched.start()
    assert watched.names() == ["a.wav"]
    path.chmod(0o600)
    assert watched.names() == []
    path.rename(watched.path / "b.wav")
    assert watched.names() == []


def test_being_read_does_not_hide_that_a_file_is_open_for_writing(watched):
    watched.start()
    with soundfile.SoundFile(watched.path / "a.mp3", "w", 16_000, 1) as file:
        assert watched.take() == []  # it has looked into the empty file
        for seed in range(2):
            file.write(sounds.samples(seed))
            assert watched.take() == []
    assert watched.names() == ["a.mp3"]


def test_of_a_recording_that_grows_only_what_is_new_is_taken(watched, monkeypatch):
    def grown_to(seconds):
        soundfile.write(path, noise[: seconds * 8000], 8000)
        return [(clip.name, len(clip.samples) / 8000) for clip in watched.take()]

    path, noise = watched.path / "a.wav", np.random.default_rng(0).random(80 * 8000)
    watched.start()
    assert len(grown_to(40)) == 4
    assert grown_to(43) == []  # too little to judge by, as yet
    assert grown_to(52) == [("a.wav 0:40", 12)]
    watched.start()
    path = path.rename(watched.path / "b.wav")
    monkeypatch.setattr(folder, "PATIENCE_S", 0)
    assert grown_to(55) == [("b.wav 0:52", 3)]
    with path.open("ab") as file:
        file.write(b"id3 " + bytes(4))
    assert watched.take() == []
    noise = noise[::-1]
    assert len(grown_to(60)) == 6
