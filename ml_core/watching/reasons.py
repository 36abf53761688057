"""Why an example is worth asking about."""

from enum import StrEnum


class Why(StrEnum):
    NOVEL = "novel"
    BORDERLINE = "borderline"
    UNSURE = "unsure"
    FAINT = "faint"
    TYPICAL = "typical"
