"""One plain sentence on a window. SHAP says where to look; each claim is then measured."""

import numpy as np

from ml_core.language import gettext as _
from ml_core.results import FLAGGED, Prediction
from ml_core.sound import stft
from ml_core.sound.features import BAND_EDGES_HZ, FINE_HZ, PEAK_HZ, Features, Profile
from ml_core.sound.reference import Reference

TONE_DB = 8.0  # above the frequencies around it
AUDIBLE_DB = 3.0
KNOCK_DB = 4.0  # a rough hiss jumps about too, but by less


def describe(
    prediction: Prediction,
    features: Features,
    reference: Reference,
    values: np.ndarray,
    seconds: np.ndarray,
) -> str:
    """`values` is (band, column) of SHAP; `seconds` is each column's time in the file."""
    if prediction.verdict not in FLAGGED:
        return _("Nothing unusual: the sound is within this machine's healthy range.")
    reference, own = reference.judging(features.profile())
    usual = reference.mean
    low_hz, high_hz = strongest_hz(values.sum(axis=1))
    overall = _overall(own, usual)
    return (
        _knocks(own, features, reference, seconds)
        # A change of level that is within the healthy range is not what raised the score.
        or (overall if reference.level.score(own)[0] > 1 else "")
        or _tone(own, usual, reference, low_hz, high_hz)
        or overall
        or _louder_or_quieter(own, usual, low_hz, high_hz, _moment(values, seconds))
    )


def _overall(own: Profile, usual: Profile) -> str:
    change = (own.fine - usual.fine)[0]
    low, middle, high = np.quantile(change, [0.1, 0.5, 0.9])
    level = float((own.level() - usual.level())[0])
    if abs(level) < 2 * AUDIBLE_DB or abs(level - middle) > 2 * AUDIBLE_DB:
        return ""
    if min(low, level) > 0:
        return _("Louder than usual overall, by about %(db)d dB.") % {"db": round(level)}
    if max(high, level) < 0:
        return _("Quieter than usual overall, by about %(db)d dB.") % {"db": round(-level)}
    return ""


def _knocks(own: Profile, features: Features, reference: Reference, seconds: np.ndarray) -> str:
    rise, score = (own.knock - reference.knocks.usual)[0], reference.knocks.score(own)[0]
    is_hiss = rise.max() < KNOCK_DB and reference.noise.score(own)[0] > 1
    if is_hiss or score <= max(1, reference.squeals.score(own)[0]):
        return ""
    second = _moment(features.knocks().T[: len(rise)], seconds)
    if second is not None:
        return _("An unusual knock or click, about %(second).1f s into the clip.") % {
            "second": second
        }
    band = band_words(*strongest_hz(rise))
    return _("More knocking or clicking than usual, most of all at %(band)s.") % {"band": band}


def _tone(own: Profile, usual: Profile, reference: Reference, low_hz: float, high_hz: float) -> str:
    hz, spectrum, healthy = FINE_HZ[: own.fine.shape[1]], own.fine[0], usual.fine[0]
    blamed = (hz > 0.98 * low_hz) & (hz < 1.02 * high_hz)
    at = int(np.where(blamed, spectrum - healthy, -np.inf).argmax())
    around = slice(max(at - 30, 0), at + 31)
    prominence = spectrum[at] - np.median(spectrum[around])
    was = healthy[max(at - 1, 0) : at + 2].max() - np.median(healthy[around])
    if not blamed.any() or min(prominence, spectrum[at] - healthy[at]) < TONE_DB:
        return ""
    words = {"pitch": _pitch(hz[at])}
    if was > TONE_DB / 2:
        return _("The tone at %(pitch)s is louder than usual.") % words
    if not reference.squeals.is_new(own)[0, at] and reference.tones.score(own)[0] <= 1:
        return ""
    if own.tone[0, max(at - 1, 0) : at + 2].max() > np.median(own.tone[0, around]) + TONE_DB:
        return _("A new, steady tone at %(pitch)s.") % words
    return _("A new tone near %(pitch)s that comes and goes.") % words


def _louder_or_quieter(
    own: Profile, usual: Profile, low_hz: float, high_hz: float, second: float | None
) -> str:
    def change_db(own: np.ndarray, usual: np.ndarray, hz: np.ndarray) -> float:
        inside = ((hz >= low_hz) & (hz < high_hz))[: own.shape[1]]
        now, then = (np.sum(10 ** (db[0, inside] / 10)) for db in (own, usual))
        return float(stft.decibels(now / then))

    mean, peak = change_db(own.fine, usual.fine, FINE_HZ), change_db(own.peak, usual.peak, PEAK_HZ)
    words = {"band": band_words(low_hz, high_hz), "second": second}
    if peak > AUDIBLE_DB and second is not None:
        return _("Louder than usual at %(band)s, about %(second).1f s into the clip.") % words
    if peak > max(mean, 0) + AUDIBLE_DB:
        return _("Louder than usual at %(band)s, in bursts.") % words
    if mean > AUDIBLE_DB:
        return _("Louder than usual at %(band)s.") % words
    if mean < -AUDIBLE_DB:
        return _("Quieter than usual at %(band)s.") % words
    return _("The machine's own sound has changed, most of all at %(band)s.") % words


def strongest_hz(blame: np.ndarray) -> tuple[float, float]:
    """The band with the most blame, and those beside it that have nearly as much."""
    low = high = int(blame.argmax())
    while low > 0 and blame[low - 1] > 0.4 * blame.max():
        low -= 1
    while high + 1 < len(blame) and blame[high + 1] > 0.4 * blame.max():
        high += 1
    return BAND_EDGES_HZ[low], BAND_EDGES_HZ[high + 1]


def _moment(values: np.ndarray, seconds: np.ndarray) -> float | None:
    """When it happened, if one column has most of the blame."""
    blame = np.abs(values.sum(axis=0))
    return float(seconds[blame.argmax()]) if blame.max() > 0.6 * blame.sum() else None


def _pitch(hz: float) -> str:
    if hz < 1000:
        return _("%(hz)d Hz") % {"hz": 5 * round(hz / 5)}
    return _("%(khz).1f kHz") % {"khz": hz / 1000}


def band_words(low_hz: float, high_hz: float) -> str:
    if high_hz < 1000:
        return _("%(low)d to %(high)d Hz") % {"low": round(low_hz, -1), "high": round(high_hz, -1)}
    if low_hz < 1000:
        words = {"low": round(low_hz, -1), "high": high_hz / 1000}
        return _("%(low)d Hz to %(high).1f kHz") % words
    return _("%(low).1f to %(high).1f kHz") % {"low": low_hz / 1000, "high": high_hz / 1000}
