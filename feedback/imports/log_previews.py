"""What a log would label, machine by machine and class by class, in figures and in words."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Max
from django.utils.translation import gettext as _

from feedback.imports import log_drafts
from feedback.imports.log_choices import Choices
from feedback.imports.log_drafts import Draft, Drafts
from feedback.models import Label
from ml_core import log_plan
from ml_core.errors import Refusal
from ml_core.examples import BACKGROUND, NORMAL, Span, canonical
from ml_core.log_plan import DAY_S, Event, Plan
from ml_core.tables.logs import Events
from plant import faults, machines
from plant.models import Import, Machine

MAX_STRETCHES = 20_000  # all are written in one turn at the database


@dataclass(frozen=True)
class Tally:
    name: str
    episodes: int
    hours: float
    stored_hours: float
    clips: int
    new_episodes: int  # those with data that is not labelled so already
    shared_hours: float  # with other faults

    @property
    def title(self) -> str:
        whole = self.name in (NORMAL, BACKGROUND)
        return str(Label.Statement(self.name).label) if whole else self.name


@dataclass(frozen=True)
class Part:
    """One machine's share."""

    name: str
    machine: Machine | None
    events: list[Event]
    plan: Plan
    whole: Span
    found: Drafts

    @cached_property
    def tallies(self) -> list[Tally]:
        """Healthy first, and then the fault with the most time."""
        by_class: dict[str, list[Draft]] = defaultdict(list)
        for draft in self.found.drafts:
            for name in draft.classes:
                by_class[name].append(draft)
        tallies = [
            Tally(
                name,
                len({draft.episode_s for draft in own}),
                sum(draft.planned_s for draft in own) / 3600,
                sum(draft.stored_s for draft in own) / 3600,
                sum(draft.heard for draft in own),
                len({draft.episode_s for draft in own if draft.is_new}),
                sum(draft.planned_s for draft in own if len(draft.classes) > 1) / 3600,
            )
            for name, own in by_class.items()
        ]
        return sorted(tallies, key=lambda t: (t.name != NORMAL, -round(t.hours, 2), t.name))

    @property
    def has_data(self) -> bool:
        return any(d.stored_s or d.heard or d.is_new for d in self.found.drafts)

    @property
    def remarks(self) -> list[str]:
        return [*self._on_data(), *self._on_quiet()]

    def _on_data(self) -> Iterator[str]:
        if self.machine is None:
            yield _(
                "Harken has no machine of this name, so nothing is labelled. Say which machine it"
                " is, or import its readings first."
            )
        elif self.found.drafts and not self.has_data:
            yield _(
                "It has no readings or clips from these times, so nothing is labelled. Import its"
                " readings first, or check the time zone."
            )

    def _on_quiet(self) -> Iterator[str]:
        quiet = [stretch.span for stretch in self.plan.stretches if stretch.classes == (NORMAL,)]
        if not quiet:
            yield _(
                "There is no quiet gap long enough, so nothing is labelled healthy. The longest"
                " lasts %(days).1f days. Ask for shorter gaps, choose fewer codes, or declare a"
                " healthy time on the machine's page."
            ) % {"days": self.plan.longest_quiet_s // (DAY_S / 10) / 10}
            return
        ignored = log_plan.count_within([e.start_s for e in self.events if e.fault is None], quiet)
        if ignored:
            yield _(
                "Events of other codes within the healthy time: %(count)d. Choose any code that"
                " means a fault."
            ) % {"count": ignored}
        kept_s = sum(d.planned_s for d in self.found.drafts if d.classes == (NORMAL,))
        if (hours := (sum(end - start for start, end in quiet) - kept_s) / 3600) >= 0.05:
            yield (
                _("Not taken as healthy, being in alarm, suspect or labelled otherwise: %.1f h.")
                % hours
            )


@dataclass(frozen=True)
class Preview:
    parts: list[Part]
    state: object  # of the records that it rests on

    @property
    def episodes(self) -> int:
        """Those that accepting it would label."""
        return sum(
            len({(d.episode_s, d.classes == (NORMAL,)) for d in part.found.drafts if d.is_new})
            for part in self.parts
        )

    @property
    def has_data(self) -> bool:
        return any(part.has_data for part in self.parts)


def preview(name: str, events: Events, choices: Choices) -> Preview:
    try:
        return _preview(events, choices)
    except Refusal as refusal:
        raise Refusal(f"{name}: {refusal}") from None


def state() -> object:
    """It changes when a log is accepted, or a table is imported or undone."""
    logged = Label.objects.filter(source=Label.Source.LOG).aggregate(Max("id"), Count("id"))
    return logged, set(Import.objects.filter(status=Import.Status.DONE).values_list("id"))


def _preview(events: Events, choices: Choices) -> Preview:
    rules, before = choices.rules(), state()
    if not choices.faults:
        raise Refusal(_("choose at least one code that matters"))
    names = {name: faults.tidy([name]) for name in set(choices.faults.values())}
    fault_of = {code: [*names[name], BACKGROUND][0] for code, name in choices.faults.items()}
    by_machine: dict[str, list[Event]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for start_s, end_s, logged, code in zip(
        events.starts_s, events.ends_s, events.machines, events.codes, strict=True
    ):
        if name := choices.machines.get(logged, logged):
            name = spellings.setdefault(canonical(name), name)
            by_machine[name].append(Event(start_s, end_s, fault_of.get(code)))
    if not by_machine:
        raise Refusal(_("say which of Harken's machines it is about"))
    plans = {name: log_plan.plan(by_machine[name], rules) for name in sorted(by_machine)}
    if sum(len(plan.stretches) for plan in plans.values()) > MAX_STRETCHES:
        raise Refusal(
            _("it would label over %d stretches; choose fewer codes or machines") % MAX_STRETCHES
        )
    parts = []
    for name, plan in plans.items():
        machine, whole = machines.find(name), (plan.covered[0] - rules.before_s, plan.covered[1])
        found = log_drafts.draft(machine, plan.stretches, whole)
        parts.append(Part(str(machine or name), machine, by_machine[name], plan, whole, found))
    return Preview(sorted(parts, key=lambda part: not part.has_data), before)
