"""Making labels from an alarm or maintenance log, and undoing that."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from feedback.baselines import learning
from feedback.imports import log_previews
from feedback.imports.log_choices import Choices
from feedback.imports.log_drafts import Draft
from feedback.imports.log_previews import Preview
from feedback.labelling import labels
from feedback.labelling.labels import Unsaved
from feedback.models import Excerpt, Label, Log
from ml_core.errors import Refusal
from ml_core.examples import NORMAL
from ml_core.results import Kind
from plant import audit, events, files, imports, machines, people
from plant.errors import Conflict
from plant.models import Action, Machine, Role, User
from plant.stored import Stored


@dataclass(frozen=True)
class Report:
    episodes: int
    outlook: list[str]

    def __str__(self) -> str:
        if not (count := self.episodes):
            return _("Nothing is new: all that has readings or clips is labelled already.")
        return ngettext("Labelled %d episode.", "Labelled %d episodes.", count) % count


@transaction.atomic
def begin(log: Log, file: Path, *, by: User | None) -> Log:
    """Keep a log, so that it can be read again in other ways, or once there are more readings."""
    people.require(by, Role.ADMIN)
    for old in Log.objects.filter(
        accepted_at=None, created_at__lt=timezone.now() - imports.ABANDONED
    ):
        discard(old)
    log.by = by
    log.save()
    files.copy(file, log.path)
    return log


def choose(log: Log, choices: Choices, *, by: User, **times: str) -> None:
    """Note what is said of a log, and of its `timezone` and `date_order`."""
    people.require(by, Role.ADMIN)
    if not Log.objects.open().filter(id=log.id).update(choices=asdict(choices), **times):
        raise Conflict(_("Its labels have been made. Undo them to choose otherwise."))
    log.refresh_from_db()


@transaction.atomic
def discard(log: Log) -> None:
    path = log.path
    if not Log.objects.filter(id=log.id, accepted_at=None).delete()[0]:
        raise Conflict(_("Labels have been made from this log, so it is kept."))
    files.discard(path)


def accept(log: Log, preview: Preview, *, by: User | None) -> Report:
    """Save what a preview of the log found new. All reading is done before any lock is taken."""
    people.require(by, Role.ADMIN)
    check(log, preview)
    unsaved = [
        one
        for part in preview.parts
        if part.machine
        for draft in part.found.drafts
        for one in _unsaved(part.machine, draft, log, by)
    ]
    if not unsaved:
        return Report(0, [])
    with transaction.atomic():
        plant = list(machines.lock_all(one.label.machine_id for one in unsaved).values())
        same = Log.objects.filter(id=log.id, choices=log.choices, undone_at=log.undone_at)
        if preview.state != log_previews.state() or not same.update(
            accepted_at=timezone.now(), undone_at=None
        ):
            raise Conflict(_("Something else was imported or changed meanwhile. Try again."))
        labels.save(unsaved)
        given = {(one.label.machine_id, one.label.kind) for one in unsaved}
        outlook = []
        for kind in (Kind.SENSORS, Kind.SOUND):
            learning.consider(taught := [m for m in plant if (m.id, kind) in given], kind)
            outlook += learning.outlook(taught, kind)
        report = Report(preview.episodes, list(dict.fromkeys(outlook)))
        _announce(Action.LOG_IMPORTED, log, plant, by, f"{log.name}: {report}")
    log.refresh_from_db()
    return report


def check(log: Log, preview: Preview) -> None:
    """Refuse a log that has nothing to label, or that would contradict itself."""
    if not preview.has_data:
        raise Refusal(
            _(
                "%(name)s: no machine has readings or clips from its times; import the readings"
                " first, and check the machines and the time zone"
            )
            % {"name": log.name}
        )
    plant = [part.machine for part in preview.parts if part.machine]
    standing = Label.objects.accepted().filter(machine__in=plant, log__sha256=log.sha256)
    if any(_terms(old) != _terms(log) for old in Log.objects.filter(id__in=standing.values("log"))):
        raise Conflict(
            _("%(name)s: it was imported with other choices; undo that first, under Upload")
            % {"name": log.name}
        )


@transaction.atomic
def undo(log: Log, *, by: User | None) -> None:
    """Take back its labels, and a first baseline that was learned from them."""
    people.require(by, Role.ADMIN)
    given = set(log.labels.accepted().values_list("machine", "kind"))
    plant = list(machines.lock_all(id for id, _kind in given).values())
    standing = Log.objects.filter(id=log.id, undone_at=None).exclude(accepted_at=None)
    if not standing.update(undone_at=timezone.now()):
        raise Conflict(_("This log has no labels to undo."))
    for machine in plant:
        labels.take_back(machine, log.labels.accepted().filter(machine=machine))
    for kind in (Kind.SENSORS, Kind.SOUND):
        learning.consider([machine for machine in plant if (machine.id, kind) in given], kind)
    _announce(Action.IMPORT_UNDONE, log, plant, by, log.name)
    log.refresh_from_db()


def _terms(log: Log) -> tuple[str, str, Choices]:
    zone = log.timezone.removeprefix("Etc/")
    return zone, log.date_order, replace(Choices.of(log), machines={}, columns={})


def _unsaved(machine: Machine, draft: Draft, log: Log, by: User | None) -> Iterator[Unsaved]:
    """A label for its readings, and one for its clips."""
    unnamed = draft.classes[0] in labels.WHOLE_CLASSES
    statement, names = (draft.classes[0], ()) if unnamed else (Label.Statement.FAULT, draft.classes)
    healthy, stored = statement == NORMAL, Stored(machine.id)
    of_readings = [
        # Only healthy rows count towards a baseline.
        Excerpt(start_s=span[0], end_s=span[1], rows=healthy and labels.count_rows(stored, span))
        for span in draft.readings
    ]
    of_clips = [Excerpt(capture_id=id) for _span, id in draft.clips]
    for kind, excerpts, times in (
        (Kind.SENSORS, of_readings, draft.readings),
        (Kind.SOUND, of_clips, [span for span, _id in draft.clips]),
    ):
        if excerpts:
            label = Label(
                machine=machine,
                kind=kind,
                statement=statement,
                start=datetime.fromtimestamp(times[0][0], UTC),
                end=datetime.fromtimestamp(times[-1][1], UTC),
                episode=f"log-{machine.id}-{'quiet-' * healthy}{draft.episode_s:.0f}",
                source=Label.Source.LOG,
                log=log,
                author=by,
            )
            yield Unsaved(label, names, excerpts)


def _announce(action: Action, log: Log, plant: list[Machine], by: User | None, detail: str) -> None:
    audit.record(action, log, by=by, detail=f"{detail} ({', '.join(map(str, plant))})")
    for machine in plant:
        events.publish(events.Topic.MACHINE, machine.id)
