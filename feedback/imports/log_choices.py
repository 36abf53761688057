"""What an admin says of a log, and what is suggested before they have."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from feedback.models import Log
from ml_core import log_plan
from ml_core.errors import Refusal
from ml_core.examples import RESERVED, canonical
from ml_core.tables.logs import Events, LogFile
from plant import faults, files

MAX_DAYS = 3650


@dataclass(frozen=True)
class Choices:
    columns: dict[str, str] = field(default_factory=dict)  # by role, where the names do not say
    # Harken's name for each of the log's machines: the same by default, and empty to leave it out.
    machines: dict[str, str] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # by code that matters; empty if unnamed
    before_days: float = log_plan.BEFORE_DAYS
    quiet_days: float = log_plan.QUIET_DAYS
    strict: bool = False

    @classmethod
    def of(cls, log: Log) -> "Choices":
        return cls(**log.choices)

    def rules(self) -> log_plan.Rules:
        if not 0.001 <= self.before_days < self.quiet_days <= MAX_DAYS:
            raise Refusal(
                _(
                    "the days before an event must be at least 0.001 and fewer than those of a"
                    " quiet gap, which are at most %d"
                )
                % MAX_DAYS
            )
        days = (self.before_days * log_plan.DAY_S, self.quiet_days * log_plan.DAY_S)
        return log_plan.Rules(*days, self.strict, faults.MAX_AT_ONCE)


@dataclass(frozen=True)
class Code:
    code: str
    events: int
    description: str  # its most common one
    suggested: str  # as the name of its fault


def file_of(log: Log) -> LogFile:
    path = files.local(log.path)
    return LogFile(path, log.name, log.timezone, log.date_order, Choices.of(log).columns)


def codes(events: Events) -> list[Code]:
    """The most frequent first."""
    said: dict[str, Counter[str]] = defaultdict(Counter)
    for code, description in zip(events.codes, events.descriptions, strict=True):
        said[code][description] += 1
    usual = {code: max(texts, key=lambda t: (bool(t), texts[t])) for code, texts in said.items()}
    sharing = Counter(usual.values())
    found = []
    for code, description in usual.items():
        # A code in words is a name already, and what most codes share says nothing of any.
        telling = any(map(str.isdigit, code)) and sharing[description] <= max(len(usual) / 2, 1)
        name = _as_name(description if telling and description else code)
        found.append(Code(code, said[code].total(), description, name))
    return sorted(found, key=lambda code: (-code.events, code.code))


def _as_name(text: str) -> str:
    name = canonical("".join(c if c.isprintable() and c != "+" else " " for c in text))
    if name in RESERVED or (name and not any(map(str.isalpha, name))):
        name = _("code %s") % name
    return name[: faults.MAX_LENGTH].strip()
