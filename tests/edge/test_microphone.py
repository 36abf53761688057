"""On a device of ALSA's that plays a file, through the real PortAudio."""

import os
import subprocess
import sys
from ctypes.util import find_library
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
DEVICE = 'pcm.bench {{ type file; slave.pcm "null"; file "/dev/null"; infile "{}"; format "raw" }}'
LISTEN = """
import time, numpy
from harken_edge import microphone

microphone.MOST_HELD = None  # a file plays far faster than life
source = microphone.Microphone("bench")
while not source.look():
    time.sleep(0.001)
source.stream.abort()
clip = next(source.take())
assert next(source.take()).id == clip.id  # it was never spooled, so it is offered again
microphone.STALLED_S = 0
source._ready.clear()
while not source.look():  # it has stopped, so it is opened again
    microphone.STALLED_S = 5
source.stream.abort()
age_s = time.time() - clip.recorded_s
numpy.savez("heard", samples=clip.samples, rate_hz=clip.rate_hz, age_s=age_s)
"""


def test_a_microphone_gives_whole_clips_and_is_opened_again(tmp_path):
    if not find_library("portaudio") and not os.environ.get("CI"):
        pytest.skip("needs PortAudio")
    played = np.random.default_rng(0).integers(-9000, 9000, 1_000_000).astype("<i2")
    played.tofile(tmp_path / "played")
    (tmp_path / ".asoundrc").write_text(DEVICE.format(tmp_path / "played"))
    env = os.environ | {"HOME": str(tmp_path), "PYTHONPATH": f"{ROOT}:{ROOT / 'edge'}"}
    subprocess.run([sys.executable, "-c", LISTEN], env=env, cwd=tmp_path, check=True, timeout=60)
    heard = np.load(tmp_path / "heard.npz")
    assert np.array_equal(heard["samples"] * 2**15, played[: 10 * heard["rate_hz"]])
    assert heard["age_s"] == pytest.approx(10, abs=5)
