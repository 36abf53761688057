"""What every method knows of a machine's healthy sound."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ml_core.detector import Job
from ml_core.examples import MIN_HEALTHY, Span
from ml_core.language import gettext as _
from ml_core.sound.features import TOP_HZ, Profile, analyse, usable_hz
from ml_core.sound.reading import RATE_HZ, WINDOW_SECONDS
from ml_core.sound.reference import Reference
from ml_core.sound.training_set import Excerpt, TrainingSet, thinned

# A short or muffled clip is not like a long, full one, so each meets a reference of its own kind.
CROP_SECONDS = (10.0, 4.0, 2.0, 1.0)
BANDWIDTHS_HZ = (TOP_HZ, 5000, 3400, 1800)
LONG_ENOUGH = 0.9  # of a reference's length
CROPPED_WINDOWS = 100
SECONDARY_WINDOWS = 250  # the most that any reference but the first learns from


@dataclass(frozen=True)
class Typical:
    """The healthy window that stands for "usual" in explanations."""

    id: str
    span: Span
    samples: np.ndarray


@dataclass(frozen=True)
class Healthy:
    """What is known of one machine."""

    references: list[Reference]  # the longest and widest first
    typical: Typical
    bandwidth_hz: float  # of its usual clips, which a codec may have cut short

    def is_like_its_own(self, seconds: float, bandwidth_hz: float) -> bool:
        """Whether a window is as long and as wide as those that the machine was learned from."""
        usual = self.reference(min(self.references[0].seconds, WINDOW_SECONDS), self.bandwidth_hz)
        met = self.reference(seconds, bandwidth_hz)
        return met.seconds >= usual.seconds and met.top_hz >= usual.top_hz

    def reference(self, seconds: float, bandwidth_hz: float) -> Reference:
        return next(
            reference
            for reference in self.references
            if seconds >= LONG_ENOUGH * reference.seconds and bandwidth_hz >= reference.top_hz
        )


class _Heard(NamedTuple):
    excerpt: Excerpt
    profile: Profile
    seconds: float
    bandwidth_hz: float  # of what is in the clip
    usable_hz: float  # of what its sample rate could carry


def learn(data: TrainingSet, job: Job) -> dict[str, Healthy]:
    return {machine: _learn(own, part) for (machine, own), part in job.each(data.healthy.items())}


def _learn(excerpts: list[Excerpt], job: Job) -> Healthy:
    whole: list[_Heard] = []
    crops: dict[float, list[_Heard]] = {seconds: [] for seconds in CROP_SECONDS}
    to_crop = set(thinned(excerpts, CROPPED_WINDOWS))
    for index, excerpt in enumerate(excerpts):
        job.progress(index / len(excerpts), _("Learning healthy sound"))
        window = excerpt.read()
        features = analyse(window.samples, window.nyquist_hz)
        limits = features.bandwidth_hz, usable_hz(window.nyquist_hz)
        whole.append(_Heard(excerpt, features.profile(), features.seconds, *limits))
        for seconds, heard in crops.items():
            if excerpt in to_crop and _is_crop(seconds, features.seconds):
                for crop in _crops(window.samples, seconds, index, few=len(excerpts) < 24):
                    heard.append(_Heard(excerpt, analyse(crop).profile(), seconds, *limits))

    lengths = sorted(heard.seconds for heard in whole)
    usual_seconds = lengths[-max(MIN_HEALTHY, len(lengths) // 2)]
    whole = [heard for heard in whole if heard.seconds >= LONG_ENOUGH * usual_seconds]
    # A long recording's last window is often short, and is no cause for a note.
    if short := len({e.example for e in excerpts} - {heard.excerpt.example for heard in whole}):
        note = _(
            "%(machine)s: %(count)d healthy clips are shorter than the rest, so they teach less."
        )
        words = {"machine": excerpts[0].example.machine or _("The machine"), "count": short}
        job.notes.append(note % words)
    by_length = {usual_seconds: whole} | {
        seconds: heard
        for seconds, heard in crops.items()
        if _is_crop(seconds, usual_seconds) and seconds != usual_seconds
    }
    references: list[Reference] = []
    for seconds, heard in by_length.items():
        for top_hz in BANDWIDTHS_HZ:
            if wide := _wide_enough(heard, top_hz):
                if references:
                    wide = _thinned(wide)
                else:
                    typical = _typical(
                        [h for h in wide if not h.excerpt.example.exceptional] or wide
                    )
                profiles = Profile.join(each.profile for each in wide)
                examples = [each.excerpt.example for each in wide]
                references.append(Reference.fit(profiles, examples, seconds, top_hz))
    if lines := references[0].lines:
        note = _(
            "%(machine)s: an approved hum at %(pitches)s Hz is passed over. While it sounds, a "
            "fault that shows only at those pitches cannot be heard."
        )
        pitches = ", ".join(f"{(line.low_hz + line.high_hz) / 2:.0f}" for line in lines)
        job.notes.append(note % {"machine": excerpts[0].example.machine, "pitches": pitches})
    return Healthy(references, typical, float(np.median([each.bandwidth_hz for each in whole])))


def _is_crop(seconds: float, of_seconds: float) -> bool:
    """The shortest always is, so that every clip that can be judged has a reference."""
    return seconds < LONG_ENOUGH * of_seconds or seconds == CROP_SECONDS[-1]


def _crops(samples: np.ndarray, seconds: float, index: int, *, few: bool) -> list[np.ndarray]:
    """Stretches at places that differ from window to window, so as to meet all of a cycle."""
    size = min(round(seconds * RATE_HZ), len(samples))
    golden = (5**0.5 - 1) / 2
    places = (index * golden + np.array([0, 0.5] if few else [0])) % 1
    return [samples[start : start + size] for start in (places * (len(samples) - size)).astype(int)]


def _wide_enough(heard: Sequence[_Heard], top_hz: float) -> list[_Heard]:
    """A machine that is simply silent up high must still be watched there, if its rate allows."""
    full = [each for each in heard if each.bandwidth_hz >= top_hz]
    able = [each for each in heard if each.usable_hz >= top_hz]
    for windows in (full, able):
        if len({each.excerpt for each in windows}) >= MIN_HEALTHY:
            return windows
    return []


def _thinned(heard: list[_Heard]) -> list[_Heard]:
    kept = set(thinned([each.excerpt for each in heard], SECONDARY_WINDOWS))
    return [each for each in heard if each.excerpt in kept]


def _typical(heard: Sequence[_Heard]) -> Typical:
    peaks = np.concatenate([each.profile.peak for each in heard])
    excerpt = heard[np.square(peaks - np.median(peaks, axis=0)).sum(axis=1).argmin()].excerpt
    start, end = excerpt.span
    samples = excerpt.read().samples[: WINDOW_SECONDS * RATE_HZ]
    return Typical(excerpt.example.id, (start, min(end, start + WINDOW_SECONDS)), samples)
