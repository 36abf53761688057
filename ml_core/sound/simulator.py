"""Made-up machines for the demo and the tests. Figures on them say nothing of real ones."""

import zlib
from collections.abc import Callable

import numpy as np

from ml_core.sound.reading import RATE_HZ

FAULTS = {
    "fan": ("bearing whine", "blade rub"),
    "pump": ("cavitation", "knocking"),
    "valve": ("leak", "chatter"),
    "slide rail": ("dry rail", "loose belt"),
}
LEVEL = 0.012  # RMS of a machine's main sound, of full scale


def simulate(
    machine_type: str, unit: int, seed: int, fault: str | None = None, seconds: float = 10.0
) -> np.ndarray:
    """Float32 samples at RATE_HZ. `unit` fixes the individual machine, and `seed` the clip."""
    if fault is not None and fault not in FAULTS[machine_type]:
        raise ValueError(f"a {machine_type} has no fault named {fault!r}")
    scene = _Scene(machine_type, unit, seed, seconds)
    machine, faults = _MACHINES[machine_type](scene)
    sound = machine * scene.clip.uniform(0.96, 1.04) + scene.plant()
    if fault is not None:
        sound += faults[FAULTS[machine_type].index(fault)]() * scene.clip.uniform(0.85, 1.2)
    return (LEVEL * sound).astype(np.float32)


class _Scene:
    """The parts that machine sounds are made of, each with an RMS of about 1 while it sounds."""

    def __init__(self, machine_type: str, unit: int, seed: int, seconds: float) -> None:
        kind = zlib.crc32(machine_type.encode())
        self.build = np.random.default_rng([kind, unit])
        self.clip = np.random.default_rng([kind, unit, seed])
        self.size = round(seconds * RATE_HZ)
        self.time = np.arange(self.size, dtype=np.float32) / RATE_HZ
        self.hz = np.fft.rfftfreq(self.size, 1 / RATE_HZ).astype(np.float32) + 1

    def noise(self, shape: np.ndarray) -> np.ndarray:
        white = self.clip.standard_normal(2 * len(self.hz), np.float32).view(np.complex64)
        sound = np.fft.irfft(white * shape.astype(np.float32), self.size, norm="ortho")
        return sound / sound.std()

    def band(self, centre_hz: float, octaves: float) -> np.ndarray:
        return 1 / (1 + np.square(np.square(np.log2(self.hz / np.float32(centre_hz)) / octaves)))

    def casing(self, low_hz: float, high_hz: float) -> np.ndarray:
        """A band of noise with this unit's own resonances in it."""
        ringing = np.ones_like(self.hz)
        for hz in np.geomspace(low_hz, high_hz, 6) * self.build.uniform(0.85, 1.15, 6):
            ringing += self.build.uniform(1, 3) / (1 + np.square((self.hz / float(hz) - 1) * 30))
        return ringing * self.band((low_hz * high_hz) ** 0.5, np.log2(high_hz / low_hz).item() / 2)

    def tones(self, hz: float, strengths: list[float]) -> np.ndarray:
        hz *= 1 + self.clip.normal(0, 0.0004)
        turn = np.float32(2 * np.pi * hz) * self.time + 0.3 * self.swing(0.7)
        partials = [
            np.float32(strength * 2**0.5) * np.sin(order * turn + self.clip.uniform(0, 7))
            for order, strength in enumerate(strengths, start=1)
        ]
        return np.sum(partials, axis=0)

    def swing(self, hz: float) -> np.ndarray:
        return np.sin(np.float32(2 * np.pi * hz) * self.time + self.clip.uniform(0, 7))

    def cycle(self, period_s: float) -> np.ndarray:
        """Seconds since the cycle last began."""
        turns = self.time / period_s + self.clip.random()
        return (turns - np.floor(turns)) * period_s

    def strikes(self, since_s: np.ndarray, decay_s: float) -> np.ndarray:
        return np.exp(-np.minimum(np.where(since_s < 0, np.inf, since_s) / decay_s, 30))

    def plant(self) -> np.ndarray:
        tilt = self.clip.uniform(0.85, 0.95)
        rumble = self.noise((self.hz + 80) ** -tilt) * (1 + 0.1 * self.swing(0.23))
        return self.clip.uniform(0.6, 0.75) * rumble + self.tones(100, [0.1, 0.04, 0.05])


_Faults = tuple[Callable[[], np.ndarray], Callable[[], np.ndarray]]  # in the order of FAULTS


def _fan(scene: _Scene) -> tuple[np.ndarray, _Faults]:
    shaft_hz, whine_hz = scene.build.uniform(22, 29), scene.build.uniform(2300, 3900)
    air = scene.noise(scene.casing(200, 2500) * scene.hz**-0.5)
    return air + scene.tones(7 * shaft_hz, [0.5, 0.3, 0.15, 0.1]), (
        lambda: scene.tones(whine_hz, [0.45, 0.1]) * (1 + 0.2 * scene.swing(1.3)),
        lambda: 3 * scene.noise(scene.band(4200, 0.5)) * scene.strikes(scene.cycle(0.42), 0.05),
    )


def _pump(scene: _Scene) -> tuple[np.ndarray, _Faults]:
    shaft_hz = scene.build.uniform(46, 58)
    water = scene.noise(scene.casing(300, 3500) * scene.hz**-0.6)
    return 0.8 * water + scene.tones(5 * shaft_hz, [0.6, 0.4, 0.25, 0.2, 0.1]), (
        lambda: scene.noise(scene.band(5000, 0.6)) * (0.9 + 0.5 * scene.noise(scene.band(12, 1))),
        lambda: 14 * scene.noise(scene.band(1100, 1)) * scene.strikes(scene.cycle(0.31), 0.004),
    )


def _valve(scene: _Scene) -> tuple[np.ndarray, _Faults]:
    since = scene.cycle(scene.build.uniform(0.85, 1.0))
    clicks = scene.strikes(since, 0.012) + 0.6 * scene.strikes(since - 0.35, 0.012)
    body = scene.noise(scene.casing(1500, 6000))
    return body * (6 * clicks + 0.2 * (since < 0.35)), (
        lambda: 1.1 * scene.noise(scene.band(5500, 0.5)),
        lambda: 9 * scene.noise(scene.band(900, 0.6)) * scene.strikes(scene.cycle(0.09), 0.004),
    )


def _slide_rail(scene: _Scene) -> tuple[np.ndarray, _Faults]:
    period, squeak_hz = scene.build.uniform(0.9, 1.2), scene.build.uniform(3200, 4800)
    travel = np.square(np.sin(np.pi / period * scene.cycle(period)))
    motor = scene.tones(scene.build.uniform(380, 520), [0.5, 0.3, 0.15])
    return travel * (1.3 * scene.noise(scene.casing(500, 3000)) + motor), (
        lambda: travel * (1.2 * scene.noise(scene.band(squeak_hz, 0.08))),
        lambda: (
            16 * scene.noise(scene.band(600, 1)) * scene.strikes(scene.cycle(period / 3), 0.005)
        ),
    )


_MACHINES = {"fan": _fan, "pump": _pump, "valve": _valve, "slide rail": _slide_rail}
