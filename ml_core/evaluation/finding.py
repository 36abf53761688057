"""What a comparison comes to. Pages need this, and none of the statistics."""

from enum import StrEnum


class Finding(StrEnum):
    WORSE = "worse"
    UNPROVEN = "unproven"
    NO_WORSE = "no_worse"
    BETTER = "better"
