"""What a health check says. It needs no Django, so that a broken setting can be said with it."""

from enum import IntEnum
from typing import NamedTuple


class Level(IntEnum):
    FINE = 0
    WARNING = 1  # Harken works, but someone should look
    PROBLEM = 2


class Finding(NamedTuple):
    level: Level
    what: str
    advice: str = ""


def fine(what: str) -> Finding:
    return Finding(Level.FINE, what)


def warning(what: str, advice: str) -> Finding:
    return Finding(Level.WARNING, what, advice)


def problem(what: str, advice: str) -> Finding:
    return Finding(Level.PROBLEM, what, advice)
