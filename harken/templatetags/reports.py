"""How the reports write their numbers."""

from math import inf

from django import template
from django.utils.translation import gettext as _

from harken.pages.tags import duration

register = template.Library()


@register.filter
def wait(seconds: float | None) -> str:
    if seconds is None:
        return "\N{EN DASH}"
    return _("not yet") if seconds == inf else duration(round(seconds))


@register.filter
def percent(share: float | None) -> str:
    """Rounding never makes some into none, or nearly all into all."""
    if share is None:
        return "\N{EN DASH}"
    if 0 < share < 0.001 or 0.99 < share < 1:
        return "<0.1%" if share < 0.5 else ">99%"
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"
