"""A clip, wherever it came from, and its sound in the fewest bytes that lose nothing."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import soundfile

from ml_core.sound import reading


@dataclass(frozen=True)
class Clip:
    id: str  # the same whenever the same recording is read again
    name: str
    recorded_s: float  # its start, since 1970
    samples: np.ndarray  # float32, of the channel that Harken hears
    rate_hz: int
    original: bytes = b""  # the file, where it is small and this is all of it

    def described(self) -> dict[str, Any]:
        return {"id": self.id, "name": self.name, "duration_s": len(self.samples) / self.rate_hz}

    def window(self) -> reading.Window:
        return reading.as_window(self.samples, self.rate_hz)

    def sound(self) -> bytes:
        """A file that decodes to the very same samples."""
        encoded = self._flac(16) or self._flac(24) or self._encoded(self.samples, "WAV", "FLOAT")
        return min(encoded, self.original or encoded, key=len)

    def _flac(self, bits: int) -> bytes:
        if not (np.all(self.samples >= -1) and np.all(self.samples < 1)):
            return b""
        steps = self.samples * 2 ** (bits - 1)
        if np.array_equal(whole := steps.astype(np.int32), steps):
            with suppress(soundfile.SoundFileError):  # FLAC has no place for some rates
                return self._encoded(whole << (32 - bits), "FLAC", f"PCM_{bits}")
        return b""

    def _encoded(self, samples: np.ndarray, format: str, subtype: str) -> bytes:
        file = io.BytesIO()
        soundfile.write(file, samples, self.rate_hz, subtype, format=format)
        return file.getvalue()


@dataclass(frozen=True)
class Broken:
    """In place of a clip that could not be read."""

    why: str  # which names it


class Source(Protocol):
    keeps: bool  # whether what is not taken now is still there later

    @property
    def trouble(self) -> str: ...

    def look(self) -> bool:
        """Do a little housekeeping, and say whether there may be a clip to take."""

    def take(self) -> Iterator[Clip | Broken]:
        """What is ready. Each counts as taken only when the next is asked for."""

    def waiting(self) -> int: ...


def printable(text: str, longest: int) -> str:
    """A file's name may be any bytes, and the server takes only text."""
    return "".join(c if c.isprintable() else "?" for c in text[-longest:])
