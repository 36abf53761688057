"""A new machine's first baseline, which trains and goes live unaided."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import awaiting, deployments
from detection.models import Feed
from feedback.baselines import first_readings
from feedback.labelling import labels
from feedback.models import Excerpt, Label, TrainingRun
from feedback.versions import runs
from ml_core import captures
from ml_core.examples import MIN_HEALTHY, NORMAL
from ml_core.photos import weights
from ml_core.results import Kind
from ml_core.sensors.grid import MIN_ROWS
from plant import events, machines
from plant.models import Capture, Machine
from plant.models.machines import CaptureQuerySet

NEED_DECLARED = {Kind.SOUND: MIN_HEALTHY, Kind.PHOTO: MIN_HEALTHY, Kind.SENSORS: MIN_ROWS}
NEED_FED = {Kind.SOUND: 30, Kind.PHOTO: 30, Kind.SENSORS: first_readings.ROWS}
RETRY_AFTER = timedelta(minutes=5)
RETRY_DOWNLOAD_AFTER = timedelta(hours=6)  # each try leaves a failed run in the list


@dataclass(frozen=True)
class Progress:
    """Usable captures, or rows on the grid, so far. A long clip counts once for each window."""

    kind: Kind
    declared: int  # healthy, on someone's word
    fed: int
    stalled: bool  # its last attempt at a baseline made none

    @property
    def vouched_for(self) -> bool:
        return self.declared >= NEED_DECLARED[self.kind]

    @property
    def have(self) -> int:
        return self.declared + self.fed

    @property
    def need(self) -> int:
        return (NEED_FED if self.fed and not self.vouched_for else NEED_DECLARED)[self.kind]

    @property
    def enough(self) -> bool:
        return self.have >= self.need

    @property
    def counted(self) -> str:
        return {
            Kind.SOUND: _("healthy clips"),
            Kind.PHOTO: _("good photos"),
            Kind.SENSORS: _("healthy rows"),
        }[self.kind]

    @property
    def lacks_weights(self) -> bool:
        return self.kind == Kind.PHOTO and self.stalled and not weights.at_hand()


def progress(of: Iterable[Machine], kind: Kind) -> dict[int, Progress]:
    ids = [machine.id for machine in of]
    healthy = Label.objects.healthy().filter(machine__in=ids, kind=kind)
    declared = labels.amounts(healthy.exclude(source=Label.Source.LEARNING), kind)
    if kind in captures.KINDS:
        fed = _fed(kind).filter(machine__in=ids).windows()
    else:
        fed = dict(Feed.objects.filter(machine__in=ids, kind=kind).values_list("machine", "rows"))
    # The last run of each stays.
    ended = dict(_first_runs(kind).filter(machines__in=ids).values_list("machines", "finished_at"))
    return {
        id: Progress(kind, declared.get(id, 0), fed.get(id, 0), bool(ended.get(id))) for id in ids
    }


def outlook(of: Sequence[Machine], kind: Kind) -> list[str]:
    """What happens next to machines that were just given data, in sentences."""
    learning = list(_unwatched(of, kind))
    so_far = progress(learning, kind)
    short = _("%(machine)s is not yet watched: it has %(have)d of the %(need)d %(data)s it needs.")
    sentences = [
        short % {"machine": m, "have": its.have, "need": its.need, "data": its.counted}
        for m in learning
        if not (its := so_far[m.id]).enough
    ]
    if ready := [m.name for m in learning if so_far[m.id].enough]:
        sentence = _("Learning the baseline of %(machines)s, which then goes live unaided.")
        sentences.append(sentence % {"machines": ", ".join(ready)})
    if len(learning) < len(of):
        sentences.append(_("A machine that is already watched learns new labels by retraining."))
    return sentences


def consider(candidates: Iterable[Machine], kind: Kind) -> None:
    """Start one run for those machines that now have enough. The caller holds their locks."""
    training = _first_runs(kind).filter(status__in=TrainingRun.UNFINISHED)
    idle = list(_unwatched(candidates, kind).exclude(runs__in=training))
    so_far = progress(idle, kind)
    ready = [machine for machine in idle if so_far[machine.id].enough]
    # No one has vouched for a feed's data, so it serves only where nothing else will.
    for machine in (machine for machine in ready if not so_far[machine.id].vouched_for):
        if kind in captures.KINDS:
            first = list(_fed(kind).filter(machine=machine, excerpts=None).order_by("id"))
            labels.on_captures(first, [NORMAL], Label.Source.LEARNING, by=None)
            _release(machine, kind)
        else:
            first_readings.label(machine)
    if ready:
        runs.start(kind, ready, by=None, first_baseline=True)


@transaction.atomic
def learn_captures(machine_id: int) -> None:
    """Count a learning machine's captures. Those that a baseline will soon judge stay queued."""
    machine = machines.lock(machine_id)
    for kind in captures.KINDS:
        waiting = _unwatched([machine], kind).filter(captures__kind=kind, captures__verdict="")
        if waiting.exists() and not _try_to_start(machine, kind):
            _release(machine, kind)


def resume_photos(_subject: int) -> None:
    """Take up what failed for want of the pretrained network, once it is there."""
    if awaiting.look_again():
        return
    waiting = Capture.objects.filter(kind=Kind.PHOTO, verdict="").values("machine")
    for id in Machine.objects.filter(id__in=waiting).values_list("id", flat=True):
        with transaction.atomic():
            machine = machines.lock(id)
            if _unwatched([machine], Kind.PHOTO).exists():
                consider([machine], Kind.PHOTO)
            else:
                deployments.score_what_waited(machine, Kind.PHOTO)


def learn_readings(machine_id: int) -> None:
    machine = Machine.objects.get(id=machine_id)
    if _unwatched([machine], Kind.SENSORS).exists():
        first_readings.count(machine)
        with transaction.atomic():
            _try_to_start(machines.lock(machine_id), Kind.SENSORS)


def _try_to_start(machine: Machine, kind: Kind) -> bool:
    """Whether a first baseline is now on its way."""
    first_runs = _first_runs(kind).filter(machines=machine)
    offline = kind == Kind.PHOTO and not weights.at_hand()
    pause = RETRY_DOWNLOAD_AFTER if offline else RETRY_AFTER
    lately = first_runs.filter(finished_at__gt=timezone.now() - pause)
    if not lately.exclude(status=TrainingRun.Status.SKIPPED).exists():
        consider([machine], kind)
    events.publish(events.Topic.MACHINE, machine.id)
    return first_runs.filter(status__in=TrainingRun.UNFINISHED).exists()


def _unwatched(of: Iterable[Machine], kind: Kind) -> QuerySet[Machine]:
    return Machine.objects.filter(id__in=[m.id for m in of]).exclude(deployments__kind=kind)


def _first_runs(kind: Kind) -> QuerySet[TrainingRun]:
    return TrainingRun.objects.filter(first_baseline=True, kind=kind).order_by("id")


def _release(machine: Machine, kind: Kind) -> None:
    """Those that have been counted await no verdict, so that their senders need not either."""
    counted = machine.captures.filter(kind=kind, status=Capture.Status.QUEUED, usable_windows__gt=0)
    counted.update(status=Capture.Status.SCORED)


def _fed(kind: Kind) -> CaptureQuerySet:
    """What a device sent and no one has labelled. What people upload to check may be anything."""
    judged = Excerpt.objects.exclude(label__source=Label.Source.LEARNING).filter(
        capture=OuterRef("id")
    )
    return Capture.objects.with_file().filter(
        ~Exists(judged), kind=kind, source=Capture.Source.FEED, usable_windows__gt=0
    )
