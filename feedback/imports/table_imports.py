"""Importing tables of readings, with what they are said to be, and undoing that."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from detection.readings import FORGET
from feedback.baselines import learning
from feedback.labelling import labels
from feedback.models import Excerpt, Label
from ml_core import folders, spans
from ml_core.detector import Progress
from ml_core.errors import Refusal
from ml_core.examples import Example, Span, canonical
from ml_core.results import Kind
from plant import audit, channels, events, files, imports, jobs, machines, people
from plant.errors import Conflict
from plant.models import Action, Import, Machine, Role, User
from plant.stored import Stored

Status = Import.Status


@dataclass(frozen=True)
class Choices:
    """What someone says of a table. With no classes it is history."""

    classes: Sequence[str] = ()
    spans: Sequence[Span] | None = None  # those that the classes speak of; all of it by default
    mapping: Mapping[str, tuple[str, str]] | None = None
    context: Collection[str] = ()


@dataclass
class Report:
    machines: list[Machine] = field(default_factory=list)
    added: list[Import] = field(default_factory=list)
    relabelled: int = 0
    repeated: int = 0

    def __str__(self) -> str:
        rows, count = sum(table.rows for table in self.added), len(self.added)
        said = ngettext(
            "Imported %(rows)s rows from %(count)d table.",
            "Imported %(rows)s rows from %(count)d tables.",
            count,
        )
        sentences = [said % {"rows": f"{rows:,}", "count": count}]
        if n := self.relabelled:
            sentences.append(ngettext("%d has a new label.", "%d have new labels.", n) % n)
        if n := self.repeated:
            sentences.append(ngettext("%d was already here.", "%d were already here.", n) % n)
        return " ".join(sentences)


def import_files(
    examples: Sequence[Example[Path]],
    *,
    by: User | None = None,
    zone: str = "UTC",
    date_order: str = "",
    context: Collection[str] = (),
    progress: Progress = lambda share, step: None,
) -> Report:
    """Import tables as they are: all of them or, if any is refused, none."""
    people.require(by, Role.ADMIN)
    report, drafts = Report(), []
    seen: dict[tuple[str, str], Example[Path]] = {}
    tables: list[tuple[Import, Example[Path]]] = []
    try:
        for done, example in enumerate(examples):
            draft = Import(
                name=example.id.encode(errors="replace").decode()[-255:],
                sha256=files.digest(example.source),
                timezone=zone,
                date_order=date_order,
                machine_name=example.machine,
                by=by,
            )
            twin = seen.setdefault((canonical(example.machine), draft.sha256), example)
            if twin.labels != example.labels:
                raise Refusal(
                    _("%(name)s: the same table is also %(other)s, with another label")
                    % {"name": example.id, "other": twin.id}
                )
            if twin is not example:
                report.repeated += 1
            elif earlier := _earlier(draft):
                tables.append((earlier, example))
            else:
                if not machines.find(example.machine):
                    machines.described(example.machine)  # a bad name is refused before the reading
                draft.save()
                drafts.append(draft)
                imports.stage(draft, example.source, _part(progress, done, len(examples)))
                if example.labels:
                    imports.survey(draft.id)
                imports.move(draft, [Status.READING], Status.READY)
                tables.append((draft, example))
        _accept_all(tables, context, report, by)
    except BaseException:
        for draft in drafts:
            imports.discard(draft)
        raise
    return report


@transaction.atomic
def accept(draft: Import, choices: Choices, *, by: User) -> Machine:
    """Give a table that has been read to its machine. Nothing imported raises an alarm."""
    people.require(by, Role.ADMIN)
    machine = _join(draft, choices, by)
    learning.consider([machine], Kind.SENSORS)
    return machine


@transaction.atomic
def undo(table: Import, *, by: User) -> None:
    """Take back its rows, labels and verdicts, and a first baseline that was learned from it."""
    people.require(by, Role.ADMIN)
    if table.machine_id is None:
        raise Conflict(_("This table has not been imported."))
    machine = machines.lock(table.machine_id)
    imports.move(table, [Status.DONE], Status.UNDONE)
    # What people said of an alarm stands without it.
    over_it = Excerpt.objects.filter(
        label__in=machine.labels.accepted().filter(kind=Kind.SENSORS, review=None),
        start_s__lte=table.end_s,
        end_s__gte=table.start_s,
    )
    undone = {e.label_id for e in over_it if table.id in e.source.origins(e.span)}
    labels.take_back(machine, Label.objects.filter(id__in=undone))

    imports.detach(table)
    machine.arrivals.filter(imported=True, start_s__gte=table.start_s, end_s=table.end_s).delete()
    jobs.enqueue(FORGET, table.id, backlog=True)
    learning.consider([machine], Kind.SENSORS)
    audit.record(Action.IMPORT_UNDONE, table, by=by, detail=table.name)
    events.publish(events.Topic.MACHINE, machine.id)


@transaction.atomic
def _accept_all(
    tables: Sequence[tuple[Import, Example[Path]]],
    context: Collection[str],
    report: Report,
    by: User | None,
) -> None:
    named = (table.machine or machines.find(table.machine_name) for table, _example in tables)
    machines.lock_all(machine.id for machine in named if machine)
    plant: dict[int, Machine] = {}
    for table, example in tables:
        if (machine := table.machine) is None:
            machine = _join(table, Choices(example.labels, context=folders.context_of(example)), by)
            report.added.append(table)
        elif _relabel(table, example.labels, by):
            report.relabelled += 1
        else:
            report.repeated += 1
        plant[machine.id] = machine
    report.machines = list(plant.values())
    known = {c.key: c.name for m in report.machines for c in m.channels.all()}
    if strange := [name for name in context if canonical(name) not in known]:
        likeliest = get_close_matches(canonical(strange[0]), known, n=5, cutoff=0)
        raise Refusal(
            _("%(name)s: there is no such channel to use as context; the nearest are %(known)s")
            % {"name": strange[0], "known": ", ".join(known[key] for key in likeliest)}
        )
    for machine in report.machines:
        channels.mark_context(machine, context, by=by)
    learning.consider(report.machines, Kind.SENSORS)


def _join(draft: Import, choices: Choices, by: User | None) -> Machine:
    name = draft.machine_name
    machine = machines.find(name) or machines.add(machines.described(name), by=by)
    machines.require_in_service(machines.lock(machine.id))
    if _earlier(draft):
        raise Conflict(_("%(name)s: this table has already been imported.") % {"name": draft.name})
    imports.move(draft, [Status.READY], Status.DONE)
    imports.attach(draft, machine, choices.mapping)
    channels.mark_context(machine, choices.context, by=by)
    if choices.classes:
        said = [draft.span] if choices.spans is None else spans.joined(choices.spans)
        if not labels.on_readings(Stored.of(draft), said, choices.classes, Label.Source.IMPORT, by):
            raise Refusal(
                _("%(name)s: it has no readings in the time to be labelled") % {"name": draft.name}
            )
    audit.record(Action.IMPORTED, draft, by=by, detail=f"{draft.name}: {Report(added=[draft])}")
    events.publish(events.Topic.MACHINE, machine.id)
    return machine


def _relabel(table: Import, classes: Sequence[str], by: User | None) -> bool:
    """A table that was moved to another folder supersedes its earlier label."""
    earlier = Label.objects.filter(excerpts__origin=table).distinct()
    statement, faults = labels.split(classes) if classes else ("", [])
    if not classes or [label.classes for label in earlier[:1]] == [tuple(faults) or (statement,)]:
        return False  # also if someone has withdrawn that label since
    Label.objects.accepted().filter(id__in=earlier).update(withdrawn_at=timezone.now())
    labels.on_readings(Stored.of(table), [table.span], classes, Label.Source.IMPORT, by)
    return True


def _earlier(draft: Import) -> Import | None:
    """The same file on the same machine. Read in another way, it would be there twice."""
    done = Import.objects.filter(status=Status.DONE, sha256=draft.sha256)
    earlier = done.filter(machine=machines.find(draft.machine_name)).first()
    if earlier and (
        earlier.timezone != draft.timezone
        or {earlier.date_order, draft.date_order} == {"dmy", "mdy"}
    ):
        raise Conflict(
            _("%(name)s: it was imported with its times read otherwise (%(how)s); undo that first")
            % {"name": draft.name, "how": f"{earlier.timezone} {earlier.date_order}".strip()}
        )
    return earlier


def _part(progress: Progress, done: int, of: int) -> Callable[[float], None]:
    return lambda share: progress((done + share) / of, _("Reading tables"))
