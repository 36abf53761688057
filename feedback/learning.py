"""A new machine's first baseline, which trains and goes live unaided."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import deployments
from feedback import labels, runs
from feedback.models import Excerpt, Label, TrainingRun
from ml_core.examples import MIN_HEALTHY, NORMAL
from ml_core.results import Kind
from plant import events, machines
from plant.models import Capture, Machine

MIN_FROM_FEED = 30
RETRY_AFTER = timedelta(minutes=5)


@dataclass(frozen=True)
class Progress:
    """Usable clips so far. A long recording counts once for each window."""

    declared: int  # healthy, on someone's word
    fed: int
    stalled: bool  # its last attempt at a baseline made none

    @property
    def have(self) -> int:
        return self.declared + self.fed

    @property
    def need(self) -> int:
        return MIN_FROM_FEED if self.fed and self.declared < MIN_HEALTHY else MIN_HEALTHY

    @property
    def enough(self) -> bool:
        return self.have >= self.need


def progress(of: Iterable[Machine]) -> dict[int, Progress]:
    ids = [machine.id for machine in of]
    healthy = Label.objects.accepted().filter(machine__in=ids, statement=NORMAL)
    healthy = healthy.exclude(source=Label.Source.LEARNING)
    declared = _windows(Capture.objects.filter(id__in=healthy.values("excerpts__capture")))
    fed = _windows(_fed().filter(machine__in=ids))
    first_runs = TrainingRun.objects.filter(first_baseline=True, machines__in=ids).order_by("id")
    ended = dict(first_runs.values_list("machines", "finished_at"))  # the last run of each stays
    return {id: Progress(declared.get(id, 0), fed.get(id, 0), bool(ended.get(id))) for id in ids}


def outlook(of: Sequence[Machine]) -> list[str]:
    """What happens next to machines that were just given clips, in sentences."""
    learning = list(Machine.objects.filter(id__in=[m.id for m in of], deployments=None))
    so_far = progress(learning)
    sentences = [
        _("%(machine)s is not yet watched: it has %(have)d of the %(need)d healthy clips it needs.")
        % {"machine": m, "have": so_far[m.id].have, "need": so_far[m.id].need}
        for m in learning
        if not so_far[m.id].enough
    ]
    if ready := [m.name for m in learning if so_far[m.id].enough]:
        sentence = _("Learning the baseline of %(machines)s, which then goes live unaided.")
        sentences.append(sentence % {"machines": ", ".join(ready)})
    if len(learning) < len(of):
        sentences.append(_("A machine that is already watched learns new labels by retraining."))
    return sentences


def consider(candidates: Iterable[Machine]) -> None:
    """Start one run for those machines that now have enough. The caller holds their locks."""
    learning = Machine.objects.filter(id__in=[m.id for m in candidates], deployments=None)
    training = TrainingRun.objects.filter(first_baseline=True, status__in=TrainingRun.UNFINISHED)
    idle = list(learning.exclude(runs__in=training))
    so_far = progress(idle)
    ready = [machine for machine in idle if so_far[machine.id].enough]
    for machine in ready:
        # No one has vouched for a feed's clips, so they serve only where nothing else will.
        if so_far[machine.id].declared < MIN_HEALTHY:
            first_clips = list(_fed().filter(machine=machine, excerpts=None).order_by("id"))
            labels.on_captures(first_clips, [NORMAL], Label.Source.LEARNING, by=None)
            _release(machine)
    if ready:
        runs.start(Kind.SOUND, ready, by=None, first_baseline=True)


@transaction.atomic
def learn(machine_id: int) -> None:
    """Count a learning machine's new clips. Those that a baseline will soon judge stay queued."""
    machine = machines.lock(machine_id)
    if machine.deployments.exists():
        # The baseline went live while a clip was being counted.
        deployments.score_what_waited(machine)
        return
    first_runs = machine.runs.filter(first_baseline=True)
    if not first_runs.filter(finished_at__gt=timezone.now() - RETRY_AFTER).exists():
        consider([machine])
    if not first_runs.filter(status__in=TrainingRun.UNFINISHED).exists():
        _release(machine)
    events.publish(events.Topic.MACHINE, machine.id)


def _release(machine: Machine) -> None:
    counted = machine.captures.filter(status=Capture.Status.QUEUED, usable_windows__gt=0)
    counted.update(status=Capture.Status.SCORED)


def _fed() -> QuerySet[Capture]:
    """A recorder's clips that no one has labelled. What people upload to check may be anything."""
    judged = Excerpt.objects.exclude(label__source=Label.Source.LEARNING).filter(
        capture=OuterRef("id")
    )
    return Capture.objects.filter(~Exists(judged), source=Capture.Source.FEED, usable_windows__gt=0)


def _windows(captures: QuerySet[Capture]) -> dict[int, int]:
    return dict(captures.order_by().values_list("machine").annotate(Sum("usable_windows")))
