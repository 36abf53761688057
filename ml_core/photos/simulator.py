"""Made-up parts for the demo and the tests. Figures on them say nothing of real ones."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

DEFECTS = ("scratch", "pit", "stain", "chipped edge")
WIDTH, HEIGHT = 480, 360
OUTER, BORE, BOLT_CIRCLE, BOLT = 150, 42, 118, 11  # radii in pixels
BELT, STEEL, RUST = np.array([(44, 56, 62), (172, 174, 180), (128, 72, 30)], np.float32)


@dataclass(frozen=True)
class Part:
    pixels: np.ndarray  # (row, column, colour) bytes
    mask: np.ndarray  # (row, column): true on the defect

    @property
    def position(self) -> tuple[float, float]:
        """The column and row of the defect's middle."""
        rows, columns = np.nonzero(self.mask)
        return float(columns.mean()), float(rows.mean())


def simulate(seed: int, defect: str | None = None) -> Part:
    """A turned steel flange on a belt. One seed gives the same part with and without a defect."""
    if defect is not None and defect not in DEFECTS:
        raise ValueError(f"a flange has no defect named {defect!r}")
    random = np.random.default_rng(seed)
    rows, columns = np.indices((HEIGHT, WIDTH), np.float32)
    # Places are complex numbers, in pixels from the middle of the part.
    place = columns + 1j * rows - complex(*random.normal((WIDTH / 2, HEIGHT / 2), 4))
    radius, turn = np.abs(place), random.uniform(0, np.pi / 2)
    bolts = [BOLT_CIRCLE * np.exp(1j * (turn + k * np.pi / 2)).item() for k in range(4)]
    depth = np.minimum.reduce(  # how far inside the metal
        [OUTER - radius, radius - BORE, *(np.abs(place - bolt) - BOLT for bolt in bolts)]
    )
    grooves = random.normal(0, 0.02, 2 * WIDTH).astype(np.float32)[radius.astype(int)]
    sheen = 0.09 * np.cos(2 * np.angle(place) + random.normal(0.8, 0.1))
    chamfer = 0.25 * np.clip(1 - depth / 4, 0, 1)
    steel = (1 + grooves + sheen + chamfer + 0.015 * _mottle(random, 30))[..., None] * STEEL
    belt = (1 + 0.08 * _mottle(random, 3))[..., None] * BELT
    light = random.uniform(0.94, 1.06) * (1 - 0.15 * (radius / WIDTH * 2) ** 2)
    grain = 2 * random.standard_normal((HEIGHT, WIDTH, 1), np.float32)

    metal, mark = np.clip(depth, 0, 1), np.zeros_like(radius)
    if defect is not None:
        between_bolts = turn + np.pi / 4 + random.integers(4) * np.pi / 2 + random.normal(0, 0.1)
        out = OUTER if defect == "chipped edge" else random.uniform(BORE + 35, OUTER - 35)
        shape, colour = _defect(defect, place - out * np.exp(1j * between_bolts), belt, random)
        mark = np.clip(shape, 0, 1) * metal
        steel += mark[..., None] * (colour - steel)
    scene = (belt + metal[..., None] * (steel - belt)) * light[..., None] + grain
    return Part(scene.clip(0, 255).astype(np.uint8), mark > 0.25)


def _defect(
    name: str, place: np.ndarray, belt: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """How much of each pixel a defect covers, and its colour. `place` is from its middle."""
    ragged = np.abs(place) * (1 + 0.15 * _mottle(random, 7))
    if name == "scratch":
        turned = place * np.exp(1j * random.uniform(0, np.pi))
        across = np.abs(turned.imag + random.normal(0, 0.004) * turned.real**2)
        return np.minimum(2 - across, (random.uniform(28, 40) - np.abs(place)) / 6), 0.3 * STEEL
    if name == "pit":
        return (random.uniform(6, 9) - ragged) / 2, 0.2 * STEEL
    if name == "stain":
        return np.minimum((random.uniform(18, 26) - ragged) / 12, 0.75), RUST
    return random.uniform(16, 24) - ragged, belt


def _mottle(random: np.random.Generator, grain_px: int) -> np.ndarray:
    """Smooth noise of about unit spread, on (row, column)."""
    coarse = random.standard_normal((HEIGHT // grain_px, WIDTH // grain_px), np.float32)
    return np.asarray(Image.fromarray(coarse).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))
