from collections.abc import Sequence
from datetime import UTC, datetime
from math import tanh

from django import template
from django.utils import formats, timezone
from django.utils.html import format_html
from django.utils.translation import gettext as _

from detection.models import UNFAMILIAR
from feedback.labelling import contradictions
from feedback.models import Label
from ml_core.examples import RESERVED
from ml_core.results import Kind

register = template.Library()

SPARK_WIDTH, SPARK_HEIGHT = 200, 44


@register.filter
def when(moment: datetime | float | None) -> str:
    """A time in the plant's zone, with as much of the date as it needs."""
    if moment is None:
        return ""
    if not isinstance(moment, datetime):
        moment = datetime.fromtimestamp(moment, UTC)
    local, today = timezone.localtime(moment), timezone.localdate()
    pattern = (
        "H:i:s" if local.date() == today else "j M H:i" if local.year == today.year else "j M Y H:i"
    )
    return format_html(
        '<time datetime="{}">{}</time>', local.isoformat(), formats.date_format(local, pattern)
    )


@register.filter
def typed_time(time_s: float) -> str:
    """As a field for a date and time holds it."""
    return f"{datetime.fromtimestamp(time_s, timezone.get_current_timezone()):%Y-%m-%dT%H:%M:%S}"


@register.filter
def duration(seconds: float) -> str:
    for size_s, unit in ((86_400, _("days")), (3600, _("h")), (60, _("min"))):
        if seconds >= 2 * size_s:
            return f"{seconds / size_s:.0f}\N{NO-BREAK SPACE}{unit}"
    return f"{seconds:.3g}\N{NO-BREAK SPACE}{_('s')}"


@register.filter
def reading(value: float | None) -> str:
    if value is None or value != value:
        return "\N{EN DASH}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


@register.filter
def rate(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


@register.filter
def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


@register.filter
def split(words: str) -> list[str]:
    return words.split()


@register.filter
def unfamiliar(kind: str) -> str:
    return str(UNFAMILIAR[Kind(kind)]).capitalize()


@register.filter
def classes(names: Sequence[str]) -> str:
    """What a label says."""
    return str(Label.Statement(names[0]).label) if names[0] in RESERVED else " + ".join(names)


@register.simple_tag
def contradiction_count() -> int:
    return len(contradictions.unsettled())


@register.simple_tag
def sparkline(scores: Sequence[float], threshold: float) -> str:
    """Recent scores, with the threshold always at half height so that tiles compare."""

    def y(score: float) -> float:
        return SPARK_HEIGHT / 2 - (SPARK_HEIGHT / 2 - 2) * tanh((score - threshold) / threshold)

    scores = [*scores, *scores] if len(scores) == 1 else scores
    step = SPARK_WIDTH / (len(scores) - 1)
    points = " ".join(f"{i * step:.1f},{y(score):.1f}" for i, score in enumerate(scores))
    return format_html(
        '<svg class="spark" viewBox="0 0 {0} {1}" preserveAspectRatio="none" aria-hidden="true">'
        '<line x2="{0}" y1="50%" y2="50%"/><polyline points="{2}"/></svg>',
        SPARK_WIDTH,
        SPARK_HEIGHT,
        points,
    )
