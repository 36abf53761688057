"""A node's value as a reading."""

from asyncua import ua
from django.utils.translation import gettext as _

from connectors.samples import reading


def may_be_number(data: ua.DataValue) -> bool:
    """One with a bad status often has no value to tell by."""
    return isinstance(data.Value and data.Value.Value, int | float | None)


def read(data: ua.DataValue) -> tuple[float | None, str]:
    """Its number, or else why it is missing. An uncertain one is missing too."""
    if data.StatusCode and not data.StatusCode.is_good():
        return None, _("Its status is %s.") % data.StatusCode.name
    if not may_be_number(data):
        return None, _("It is not a number.")
    value = reading(data.Value and data.Value.Value)
    return value, _("It has no value.") if value is None else ""
