"""One machine's log on a time axis: its events, the labels they give, and when it has data."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from explain.figures import parts
from explain.figures.parts import Clock, Figure, Strip
from ml_core import spans
from ml_core.examples import NORMAL, Span
from ml_core.language import gettext as _
from ml_core.log_plan import Event, Stretch

PIXELS = 4000  # what lies closer than one of these is drawn as one
FAULT, HEALTHY, DATA = "rgba(217,72,15,0.4)", "rgba(125,135,148,0.6)", "rgba(125,135,148,0.35)"
STRIP_PX = 18


def timeline(
    events: Sequence[Event],
    stretches: Sequence[Stretch],
    titles: Mapping[str, str],
    data: Sequence[Span],
    whole: Span,
    clock: Clock,
) -> Figure:
    """A strip for each class that has a title, in their order."""
    pixel_s = (whole[1] - whole[0]) / PIXELS
    labelled: dict[str, list[Span]] = defaultdict(list)
    for stretch in stretches:
        for name in stretch.classes:
            labelled[name].append(stretch.span)

    def bars(drawn: Sequence[Span], colour: str) -> Figure:
        starts, ends = map(clock, np.reshape(spans.joined(drawn, pixel_s), (-1, 2)).T)
        return {
            **parts.bars(starts, ends),
            "marker": {"color": colour, "line": {"width": 1, "color": colour}},
            "hoverinfo": "skip",
        }

    def marks(name: str) -> Figure:
        by_pixel = {
            event.start_s // pixel_s: event.start_s for event in events if event.fault == name
        }
        return {
            "x": clock(by_pixel.values()),
            "y": [0] * len(by_pixel),
            "mode": "markers",
            "marker": {"symbol": "line-ns-open", "size": 13, "color": parts.ALERT},
            "hovertemplate": "%{x}<extra></extra>",
        }

    def strip(title: str, *traces: Figure) -> Strip:
        track = bars([whole], "rgba(128,128,128,0.08)")
        axis = {"visible": False, "range": [-0.5, 0.5]}
        return Strip(parts.titled(title, ""), [track, *traces], STRIP_PX, axis)

    strips = [
        strip(title, bars(labelled[name], HEALTHY if name == NORMAL else FAULT), marks(name))
        for name, title in titles.items()
    ]
    strips.append(strip(_("Readings or clips"), bars(data, DATA)))
    figure = parts.stacked(strips, clock, (whole[0], whole[1] + 20 * pixel_s), [])
    figure["layout"]["margin"] |= {"l": 4, "r": 4}
    figure["layout"]["hovermode"] = "closest"
    return figure
