from types import SimpleNamespace

import numpy as np
import pytest

from harken_edge.clips import Clip
from harken_edge.spool import HEALTHY, LEFT_FREE_BYTES, UNJUDGED, Spool

NOISE = np.random.default_rng(0).random(10_000, np.float32)  # 40 kB, however it is stored


@pytest.fixture
def spool(tmp_path):
    return Spool(tmp_path, 10**7)


def add(spool, id, at_s, verdict, rank):
    spool.add(Clip(id, id, at_s, NOISE, 16_000), verdict and {"verdict": verdict}, rank)


def sounds_of(spool):
    while sound := spool.sound():
        spool.uploaded(sound.clip["id"], refused=False)
        yield sound.clip["id"]


@pytest.mark.parametrize("room", range(6))
def test_it_sheds_samples_then_the_tails_of_episodes_and_keeps_every_verdict(spool, room):
    spool.most_bytes = spool.used_bytes() + 45_000 * room + 5000
    ranks = {"sample": HEALTHY, "first": 1, "second": 2, "third": 3, "onset": 1}
    for at_s, (id, rank) in enumerate(ranks.items()):
        add(spool, id, at_s, "normal" if rank == HEALTHY else "unknown", rank)
        assert spool.used_bytes() <= spool.most_bytes
    assert spool.sound() is None  # not before its verdict
    assert [verdict["id"] for verdict in spool.verdicts(9)] == list(ranks)
    spool.delivered(ranks)
    assert list(sounds_of(spool)) == ["first", "onset", "second", "third", "sample"][:room]
    assert spool.fact("lost_sounds") == 5 - room


def test_verdicts_alone_are_bounded_and_the_flagged_stay(spool):
    spool.most_bytes = spool.used_bytes() + 20_000
    spool._db.execute("PRAGMA synchronous=OFF")
    for number in range(500):
        add(spool, f"{number:032}", number, "unknown" if number == 9 else "normal", None)
    kept = [verdict["recorded_s"] for verdict in spool.verdicts(500)]
    assert (kept[:3], kept[-1]) == ([7, 8, 9], 499)
    assert len(kept) == 500 - spool.fact("lost_verdicts") < 200


def test_a_sound_that_fails_holds_up_no_other(spool):
    for at_s, id in enumerate("ab"):
        add(spool, id, at_s, None, UNJUDGED)
    spool.put_back("a")
    assert list(sounds_of(spool)) == ["b", "a"]


def test_it_sheds_before_it_fills_its_disk(spool, tmp_path, monkeypatch):
    def disk_usage(_path):
        taken = (tmp_path / "spool.sqlite3").stat().st_size
        return SimpleNamespace(free=LEFT_FREE_BYTES + 5 * 10**6 - taken)

    monkeypatch.setattr("shutil.disk_usage", disk_usage)
    spool.most_bytes = 10**9
    spool._db.executescript("PRAGMA synchronous=OFF; PRAGMA wal_autocheckpoint=1")
    for number in range(200):
        add(spool, str(number), number, "unknown", 1 + number)
    assert disk_usage(tmp_path).free > LEFT_FREE_BYTES - 10**5
    assert spool.waiting() == (200, pytest.approx(120, abs=10))
