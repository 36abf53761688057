"""What is wrong with a recording, as opposed to with the machine."""

import numpy as np

from ml_core.language import gettext as _

MIN_SECONDS = 1.0
MIN_RATE_HZ = 4000
MIN_ALIVE = 0.5  # of a window: with less, what is left cannot vouch for the rest
SILENT = 10 ** (-85 / 20)  # RMS of full scale: a dead 16-bit input's dither is below this
ABSURD = 1e6  # no sample is this large, even in a float file scaled like integers
CLIPPED_SHARE = 0.1
BLOCK_SECONDS = 0.008


def clean(samples: np.ndarray, rate_hz: int) -> tuple[np.ndarray, np.ndarray, str]:
    """Samples less their dropouts and offset; their times, block by block; and their problem."""
    nothing = np.empty(0)
    if len(samples) < MIN_SECONDS * rate_hz:
        return nothing, nothing, _("the clip is shorter than one second")
    if rate_hz < MIN_RATE_HZ:
        return nothing, nothing, _("the sample rate is too low")

    size = round(BLOCK_SECONDS * rate_hz)
    starts = np.arange(0, len(samples) - size + 1, size)
    highs, lows = np.maximum.reduceat(samples, starts), np.minimum.reduceat(samples, starts)
    readable = (highs < ABSURD) & (lows > -ABSURD)  # false for NaN too
    alive = readable & (highs > lows)
    if not alive.all():
        if readable.all() and not alive.any():
            return nothing, nothing, _("the microphone is silent")
        # A dropout begins and ends somewhere inside the blocks beside it.
        starts = starts[np.convolve(~alive, np.ones(3), "same") == 0]
        if len(starts) * size < max(MIN_SECONDS * rate_hz, MIN_ALIVE * len(samples)):
            return nothing, nothing, _("the recording is mostly gaps")
        samples = _splice(samples, starts, size)

    if _is_clipped(samples, highs[alive], lows[alive]):
        return nothing, nothing, _("the microphone is overloaded")
    samples = samples - samples.mean()
    if np.einsum("i,i", samples, samples) < SILENT**2 * len(samples):
        return nothing, nothing, _("the microphone is silent")
    return samples, np.append(starts, starts[-1] + size) / rate_hz, ""


def _splice(samples: np.ndarray, starts: np.ndarray, size: int) -> np.ndarray:
    """Join the blocks that are left, so that no joint sounds like a knock."""
    blocks = samples[starts[:, None] + np.arange(size)]
    joints = np.flatnonzero(np.diff(starts) > size) + 1
    # After a gap, fade in from the block before it played backwards, which has no step in it.
    angle = np.linspace(0, np.pi / 2, size, dtype=np.float32)
    offset = blocks.mean()
    before, after = blocks[joints - 1, ::-1] - offset, blocks[joints] - offset
    blocks[joints] = offset + np.cos(angle) * before + np.sin(angle) * after
    return blocks.ravel()


def _is_clipped(samples: np.ndarray, highs: np.ndarray, lows: np.ndarray) -> bool:
    """Whether much of the wave lies flat against its own extremes, wherever those are."""
    swing = highs.max() - lows.min()
    top, bottom = highs.max() - swing / 2000, lows.min() + swing / 2000
    # A few steps of a coarse converter look flat too. Most clips end here, on the blocks alone.
    if swing < 0.05 or np.mean((highs >= top) | (lows <= bottom)) < CLIPPED_SHARE:
        return False
    at_rail = (samples >= top) | (samples <= bottom)
    flat = at_rail[1:] & at_rail[:-1]
    return bool(at_rail.mean() > CLIPPED_SHARE and flat.mean() > CLIPPED_SHARE**2)
