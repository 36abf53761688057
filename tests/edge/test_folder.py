import io
import os
import time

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
        self.path.mkdir()

    def start(self):
        self.stop()
        self.folder = folder.Folder(self.path, self.state)

    def stop(self):
        if self.folder:
            self.folder.changes.observer.stop()

    def take(self):
        time.sleep(0.05)  # for the kernel's word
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
        watched.take()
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
