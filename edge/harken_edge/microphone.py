"""Clips from a microphone, through PortAudio."""

import secrets
import time
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import numpy as np

from harken_edge.clips import Clip
from harken_edge.clock import uptime_s
from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.sound.reading import WINDOW_SECONDS

MOST_HELD = 30  # clips, while the agent waits for a model or a slow server
BLOCKS_PER_S = 10
STALLED_S = 5


class Microphone:
    keeps = False

    def __init__(self, device: str) -> None:
        try:
            import sounddevice
        except OSError:
            raise Refusal(_("--microphone needs PortAudio: apt install libportaudio2")) from None
        self._audio, self.trouble = sounddevice, ""
        self._device = int(device) if device.isdecimal() else device or None
        self._blocks: list[np.ndarray] = []
        self._ready: deque[tuple[str, float, np.ndarray]] = deque(maxlen=MOST_HELD)
        try:
            found = sounddevice.query_devices(self._device, "input")
            self._rate_hz = round(found["default_samplerate"])
            self._open()
        except (ValueError, sounddevice.PortAudioError) as error:
            inputs = [d["name"] for d in sounddevice.query_devices() if d["max_input_channels"]]
            words = {"why": " ".join(str(error).split()), "inputs": "; ".join(inputs) or _("none")}
            raise Refusal(_("--microphone: %(why)s. Inputs here: %(inputs)s") % words) from None

    def look(self) -> bool:
        if uptime_s() > self._heard_at + STALLED_S:
            self.trouble = _("Its microphone has stopped.")
            self.stream.close()
            try:
                self._open()
            except (ValueError, self._audio.PortAudioError) as error:
                self.trouble = _("Its microphone cannot be opened: %s.") % error
        return bool(self._ready)

    def waiting(self) -> int:
        return len(self._ready)

    def take(self) -> Iterator[Clip]:
        while self._ready:
            id, ended_at, samples = self._ready[0]
            start_s = time.time() - (uptime_s() - ended_at) - len(samples) / self._rate_hz
            name = f"{datetime.fromtimestamp(start_s).astimezone():%Y-%m-%d %H:%M:%S}"
            scaled = samples.astype(np.float32) / 2**15
            yield Clip(id, name, start_s, scaled, self._rate_hz)
            if self._ready[0][0] == id:  # else a newer one has pushed it out
                self._ready.popleft()

    def hear(self, block: np.ndarray, _frames: int, _time: Any, status: Any) -> None:
        """PortAudio calls this from its own thread."""
        self._heard_at, self.trouble = uptime_s(), ""
        if status.input_overflow:  # some was lost, and the joint would sound like a knock
            self._blocks = []
        self._blocks.append(block[:, 0].copy())
        if len(self._blocks) == WINDOW_SECONDS * BLOCKS_PER_S:
            self._ready.append(
                (secrets.token_hex(16), self._heard_at, np.concatenate(self._blocks))
            )
            self._blocks = []

    def _open(self) -> None:
        self._blocks, self._heard_at = [], uptime_s()
        self.stream = self._audio.InputStream(
            self._rate_hz,
            blocksize=self._rate_hz // BLOCKS_PER_S,
            device=self._device,
            channels=1,
            dtype="int16",
            callback=self.hear,
        )
        self.stream.start()
