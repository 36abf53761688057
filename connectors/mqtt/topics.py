"""Topic filters, and patterns, in which `{machine}` is a wildcard too. No database here."""

from itertools import zip_longest

from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.tables.blocks import shown

MACHINE = "{machine}"
WILDCARDS = ("+", "#")
SPARKPLUG = "spBv1.0/"
LONGEST = 500


def check(pattern: str, *, wildcards: bool = True, machine: bool = True) -> None:
    levels, said = pattern.split("/"), {"topic": shown(pattern), "most": LONGEST}
    if not pattern or len(pattern) > LONGEST or not pattern.isprintable():
        raise Refusal(_("%(topic)s: a topic is 1 to %(most)d characters of plain text.") % said)
    if not wildcards and any(sign in pattern for sign in WILDCARDS):
        raise Refusal(_("%(topic)s: this topic cannot hold + or #.") % said)
    if not machine and MACHINE in pattern:
        raise Refusal(_("%(topic)s: {machine} has no meaning here.") % said)
    signs = (*WILDCARDS, MACHINE)
    if "#" in levels[:-1] or any(s in level and s != level for level in levels for s in signs):
        raise Refusal(
            _("%(topic)s: +, # and {machine} each stand for a whole level, and # comes last.")
            % said
        )


def as_filter(pattern: str) -> str:
    return pattern.replace(MACHINE, "+")


def on_the_wire(pattern: str) -> str:
    """Harken leaves out the level of a Sparkplug topic that gives the message's type."""
    levels = as_filter(pattern).split("/")
    if pattern.startswith(SPARKPLUG) and len(levels) > 2:
        levels.insert(2, "+")
    return "/".join(levels)


def overlap(one: str, other: str) -> bool:
    """Whether any topic matches both filters."""
    if one.startswith("$") != other.startswith("$"):
        return False
    for a, b in zip_longest(one.split("/"), other.split("/")):
        if "#" in (a, b):
            return True
        if a is None or b is None or (a != b and "+" not in (a, b)):
            return False
    return True


def covers(one: str, other: str) -> bool:
    """Whether every topic that matches the other filter matches this one."""
    pairs = zip(one.split("/"), other.split("/"), strict=False)
    return overlap(one, other) and all(a in ("#", b) or (a == "+" and b != "#") for a, b in pairs)


def exactness(pattern: str) -> tuple[int, list[int]]:
    ranks = [{"#": -1, "+": 0}.get(level, 1) for level in as_filter(pattern).split("/")]
    return ranks.count(1), [*ranks, 0]


def outranks(pattern: str, other: str) -> bool:
    """Whether it takes some of the other's topics."""
    return overlap(as_filter(pattern), as_filter(other)) and exactness(pattern) > exactness(other)


def machine_levels(pattern: str, topic: str) -> list[str]:
    pairs = zip(pattern.split("/"), topic.split("/"), strict=False)
    return [level for sign, level in pairs if sign == MACHINE]


def part(pattern: str, topic: str) -> str:
    """What tells apart the topics of one machine: all from the first wildcard after its name."""
    signs = pattern.split("/")
    after = max((place + 1 for place, sign in enumerate(signs) if sign == MACHINE), default=0)
    wild = [place for place, sign in enumerate(signs) if place >= after and sign in WILDCARDS]
    return "/".join(topic.split("/")[wild[0] :]) if wild else ""


def filled(pattern: str, levels: list[str]) -> str:
    for level in levels:
        pattern = pattern.replace(MACHINE, level, 1)
    return pattern
