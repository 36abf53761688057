"""Plain words for what is wrong with readings, or with the sensors that took them."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ml_core.language import gettext as _
from ml_core.sensors import statistics
from ml_core.sensors.profile import Assessed, Profile

MAX_NAMED = 3
SUDDEN_ROWS, SUDDEN_SIZE = 3, 3.0  # spreads
BLAMED_SHARE = 0.4  # of the first channel's, for a second to be named


def listed(channels: Sequence[str], chosen: np.ndarray | None = None) -> str:
    names = list(channels if chosen is None else compress(channels, chosen))
    if len(names) > MAX_NAMED + 1:
        names[MAX_NAMED:] = [_("%(count)d more") % {"count": len(names) - MAX_NAMED}]
    if len(names) == 1:
        return names[0]
    return _("%(some)s and %(last)s") % {"some": ", ".join(names[:-1]), "last": names[-1]}


def problem(profile: Profile, assessed: Assessed, row: int) -> str:
    """The same words for as long as the same sensors are in trouble."""
    stuck = ~np.isnan(assessed.stuck_at[row])
    phrases = []
    for chosen, one, several in (
        (
            assessed.outside[row],
            _("%(names)s is outside the learned range"),
            _("%(names)s are outside the learned range"),
        ),
        (stuck, _("%(names)s is stuck at %(value)s"), _("%(names)s are stuck")),
        (
            assessed.dead[row],
            _("%(names)s has stopped reporting"),
            _("%(names)s have stopped reporting"),
        ),
    ):
        if chosen.any():
            first = int(chosen.argmax())
            words = {
                "names": listed(profile.channels, chosen),
                "value": _amount(profile, first, assessed.stuck_at[row, first], 4),
            }
            phrases.append((one if chosen.sum() == 1 else several) % words)
    return "; ".join(phrases)


def summary(profile: Profile, assessed: Assessed, rows: slice, blame: np.ndarray) -> str:
    """Of the channel most to blame in a window, and of the next if it is nearly as much."""
    first, *others = np.argsort(-blame, kind="stable")[:2]
    named = [first, *(c for c in others if blame[c] > max(BLAMED_SHARE * blame[first], 0))]
    return " ".join(_change(profile, assessed, rows, channel) for channel in named)


def _change(profile: Profile, assessed: Assessed, rows: slice, channel: int) -> str:
    judged = ~np.isnan(assessed.residuals[rows, channel])
    residuals = assessed.residuals[rows, channel][judged]
    offsets = residuals * assessed.expected.spread[rows, channel][judged]
    latest = -max(len(offsets) // 3, 1)
    if abs(np.median(residuals[-SUDDEN_ROWS:])) > abs(np.median(residuals[latest:])) + SUDDEN_SIZE:
        latest = -SUDDEN_ROWS  # it has only just begun
    offset, size = np.median(offsets[latest:]), abs(np.median(residuals[latest:]))
    noise = profile.conditions.first.noise[channel]
    scatter = statistics.noise(residuals[:, None])[0]
    words = {"name": profile.channels[channel], "amount": _amount(profile, channel, abs(offset), 2)}
    if scatter > 2 * noise and scatter > size / 1.5:
        return _("%(name)s is fluctuating more than usual.") % words
    if size < 0.5 and len(profile.judged) > 1:
        return _("%(name)s is out of step with the other readings.") % words
    if profile.channels[channel] not in profile.units:  # a bare difference would say little
        usual = np.median(assessed.expected.usual[rows, channel][judged][latest:])
        if abs(usual) > abs(offset) / 10:
            words["amount"] += f" ({abs(offset / usual):.{int(abs(offset / usual) < 0.02)}%})"
    loaded = profile.conditions.by_context or profile.conditions.gauge
    if offset > 0:
        plain = _("%(name)s is %(amount)s above its usual value.")
        at_load = _("%(name)s is %(amount)s above its usual value at this load.")
    else:
        plain = _("%(name)s is %(amount)s below its usual value.")
        at_load = _("%(name)s is %(amount)s below its usual value at this load.")
    return (at_load if loaded else plain) % words


def _amount(profile: Profile, channel: int, value: float, digits: int) -> str:
    number = np.format_float_positional(value, digits, fractional=False, trim="-")
    return f"{number} {profile.units.get(profile.channels[channel], '')}".strip()
