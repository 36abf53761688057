"""Giving a watched machine a new baseline. The old one keeps watch until the new is accepted."""

from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import deployments
from feedback.baselines import learning, renewals
from feedback.labelling import healthy
from feedback.models import Label, Rebaseline, Review, TrainingRun
from feedback.versions import runs
from ml_core.errors import Refusal
from ml_core.examples import NORMAL
from ml_core.results import Kind
from plant import audit, events, machines, people
from plant.captures import EARLIEST
from plant.errors import Conflict
from plant.models import Action, Import, Machine, Repair, Role, User

Reason = Rebaseline.Reason
State = Rebaseline.State


@transaction.atomic
def propose(
    machine: Machine,
    kind: str,
    reason: str,
    *,
    by: User,
    repair: Repair | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
) -> Rebaseline:
    """After a repair, or for a time to strike out or to add. It trains once it has the data."""
    people.require(by, Role.SUPERVISOR)
    machines.require_in_service(machines.lock(machine.id))
    if machine.rebaselines.filter(kind=kind, state=State.OPEN).exists():
        raise Conflict(_("A new baseline is already proposed. Accept or discard that one first."))
    if reason == Reason.REPAIR:
        if not repair or repair.machine_id != machine.id:
            raise Refusal(_("Choose one of this machine's logged repairs."))
        start, end = repair.at + Rebaseline.RUN_IN, None
    elif start and end and EARLIEST < start < min(end, timezone.now()):
        repair, end = None, min(end, timezone.now())
    else:
        raise Refusal(_("Choose a time that began in the past, and before it ended."))
    live = machine.deployments.filter(kind=kind).first()
    if reason == Reason.FULLER and live and not healthy.standing(live, None).provisional:
        raise Refusal(_("This baseline is settled. Only an admin's retraining adds to it."))
    if kind == Kind.SENSORS:
        healthy.require_surveyed(machine)
    proposal = machine.rebaselines.create(
        kind=kind, reason=reason, repair=repair, start=start, end=end, by=by
    )
    _try_to_train(proposal)
    return proposal


def resume() -> None:
    """Train those that were waiting for data, and now have it."""
    waiting = Rebaseline.objects.filter(state=State.OPEN, run=None, start__lt=timezone.now())
    for id, machine_id in waiting.values_list("id", "machine"):
        with transaction.atomic():
            machines.lock(machine_id)
            if proposal := waiting.filter(id=id).first():
                try:
                    _try_to_train(proposal)
                except Refusal:  # nothing is left for it to change
                    _close(proposal, State.DISCARDED, by=None)


@transaction.atomic
def accept(proposal: Rebaseline, *, by: User) -> None:
    _take_up(proposal, by)
    if proposal.stage != "ready" or not (proposal.run and proposal.run.version):
        raise Conflict(_("There is no new baseline here to accept."))
    if outdated(proposal):
        raise Conflict(_("The live version or its data has changed since. Propose it anew."))
    _close(proposal, State.ACCEPTED, by)
    proposal.leaving.update(withdrawn_at=proposal.decided_at)
    proposal.joining.update(withdrawn_at=None)
    deployments.deploy(proposal.run.version, [proposal.machine])
    audit.record(Action.REBASELINED, proposal, by=by, detail=_described(proposal))


@transaction.atomic
def discard(proposal: Rebaseline, *, by: User) -> None:
    _take_up(proposal, by)
    if proposal.state != State.OPEN:
        raise Conflict(_("This proposal has already been decided."))
    _close(proposal, State.DISCARDED, by)
    audit.record(Action.BASELINE_DISCARDED, proposal, by=by, detail=proposal.get_reason_display())
    if proposal.run_id:
        runs.finish(proposal.run_id, TrainingRun.Status.SKIPPED, _("The proposal was discarded."))


@transaction.atomic
def roll_back(proposal: Rebaseline, *, by: User) -> None:
    """Put back the version that it replaced, and the healthy data as it was."""
    _take_up(proposal, by)
    if not (can_roll_back(proposal) and proposal.replaces):
        raise Conflict(_("Only a new baseline that is live can be rolled back."))
    undone = proposal.leaving.filter(
        Q(review__isnull=False) & ~Q(review__state=Review.State.ACCEPTED)
        | Q(log__undone_at__isnull=False)
        | Q(excerpts__origin__status=Import.Status.UNDONE)
    )
    if undone.exists() or proposal.joining.exclude(withdrawn_at=None).exists():
        raise Conflict(_("Its healthy data has been changed since, so an admin must retrain."))
    proposal.joining.update(withdrawn_at=timezone.now())
    proposal.leaving.update(withdrawn_at=None)
    _close(proposal, State.ROLLED_BACK, by)
    deployments.deploy(proposal.replaces, [proposal.machine])
    audit.record(Action.ROLLED_BACK, proposal, by=by, detail=str(proposal.replaces))


def outdated(proposal: Rebaseline) -> bool:
    """Whether what people are shown of it is no longer what accepting it would do."""
    live = deployments.live_version(proposal.machine, proposal.kind)
    learned = Label.objects.filter(learned_by=proposal.run_id).exclude(
        id__in=proposal.joining.all()
    )
    doubts = proposal.machine.labels.teaching().filter(kind=proposal.kind).exclude(statement=NORMAL)
    doubts = (
        doubts.filter(created_at__gt=proposal.run.created_at) if proposal.run else doubts.none()
    )
    doubted = Exists(doubts.filter(start__lte=OuterRef("end"), end__gte=OuterRef("start")))
    return (
        live != proposal.replaces
        or proposal.joining.filter(doubted).exists()
        or renewals.is_in_doubt(proposal)
        or proposal.leaving.exclude(withdrawn_at=None).exists()
        or learned.filter(machine=proposal.machine_id).exclude(withdrawn_at=None).exists()
    )


def can_roll_back(proposal: Rebaseline) -> bool:
    live = proposal.machine.deployments.filter(kind=proposal.kind, version__run=proposal.run_id)
    return proposal.state == State.ACCEPTED and live.exists()


def _try_to_train(proposal: Rebaseline) -> None:
    if not (live := deployments.live_version(proposal.machine, proposal.kind)):
        raise Refusal(_("This machine has no baseline of that kind to replace."))
    before = proposal.have, proposal.need
    with transaction.atomic():  # its labels are kept only if they are enough
        proposal.end = timezone.now() if proposal.repair else proposal.end
        so_far = renewals.draft(proposal)
        if proposal.reason == Reason.STRIKE and not proposal.leaving.exists():
            raise Refusal(_("None of its healthy data is from that time."))
        if proposal.reason == Reason.FULLER and not so_far.fed:
            raise Refusal(_("That time has no more data, apart from any that is left out."))
        transaction.set_rollback(not so_far.enough)
    proposal.have, proposal.need = so_far.have, so_far.need
    if so_far.enough:
        proposal.replaces = live
        proposal.run = runs.queue(proposal.kind, [proposal.machine], by=proposal.by)
    elif proposal.repair:
        proposal.end = None
        proposal.need = so_far.need if so_far.have else learning.NEED_FED[so_far.kind]
    proposal.save()
    if before != (proposal.have, proposal.need):
        events.publish(events.Topic.MACHINE, proposal.machine_id)


def _take_up(proposal: Rebaseline, by: User) -> None:
    people.require(by, Role.SUPERVISOR)
    machines.lock(proposal.machine_id)
    proposal.refresh_from_db()


def _close(proposal: Rebaseline, state: State, by: User | None) -> None:
    proposal.state, proposal.decided_by, proposal.decided_at = state, by, timezone.now()
    proposal.save(update_fields=["state", "decided_by", "decided_at"])
    events.publish(events.Topic.MACHINE, proposal.machine_id)


def _described(proposal: Rebaseline) -> str:
    assert proposal.end
    said = [proposal.get_kind_display(), proposal.get_reason_display().lower()]
    return ", ".join([*said, audit.period(proposal.start, proposal.end)]).capitalize()
