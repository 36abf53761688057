"""A change of costs, with what it would have done."""

from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from detection import costs
from detection.costs import Sensitivity, Sheet
from detection.models import Deployment
from feedback.replaying import replays
from ml_core.errors import Refusal
from ml_core.evaluation.trials import WEEK_S, Effect, Trial

LEAST_RUNNING_S = 3600  # of less, one alarm would be hundreds a week


@dataclass(frozen=True)
class Line:
    deployment: Deployment
    running_s: float
    before: Effect
    after: Effect
    limit: float
    remark: str = ""

    @property
    def has_rates(self) -> bool:
        return self.running_s >= LEAST_RUNNING_S


@dataclass(frozen=True)
class Proposal:
    sheet: Sheet  # with each rate that was asked for turned into a limit
    lines: list[Line]
    untried: list[Deployment]  # whose replay failed
    pending: bool  # some have no replay yet, so the effect is not known

    @property
    def before(self) -> Effect:
        return self._total([line.before for line in self.lines])

    @property
    def after(self) -> Effect:
        return self._total([line.after for line in self.lines])

    @property
    def has_rates(self) -> bool:
        return any(line.has_rates for line in self.lines)

    @property
    def without_rates(self) -> int:
        return sum(not line.has_rates for line in self.lines)

    @property
    def changed(self) -> list[Line]:
        return [
            line
            for line in self.lines
            if line.before != line.after or line.limit != line.deployment.limit or line.remark
        ]

    def _total(self, effects: list[Effect]) -> Effect:
        counted = (
            effect if line.has_rates else Effect(caught=effect.caught, faults=effect.faults)
            for line, effect in zip(self.lines, effects, strict=True)
        )
        return sum(counted, Effect())


def propose(now: Sheet, wanted: Sheet) -> Proposal:
    costs.check(wanted)
    new = replace(wanted, sensitivity=dict(wanted.sensitivity))
    lines, untried, pending = [], [], False
    deployed = Deployment.objects.filter(id__in=now.sensitivity).order_by("machine__name", "kind")
    for deployment in deployed.select_related("machine", "replay").iterator(chunk_size=20):
        trial, remark = replays.trial(deployment), ""
        ids = deployment.machine_id, deployment.id
        rate = wanted.sensitivity[deployment.id].alarms_per_week
        if rate != now.sensitivity[deployment.id].alarms_per_week:
            new.sensitivity[deployment.id], remark = _solve(deployment, trial, rate, wanted)
        if trial:
            before = trial.effect(now.of(*ids))
            after = before if new.of(*ids) == now.of(*ids) else trial.effect(new.of(*ids))
            deployment.replay.arrays = b""  # the line keeps the deployment, and needs none of this
            lines.append(
                Line(deployment, trial.running_s, before, after, new.of(*ids).limit, remark)
            )
        elif replays.is_current(deployment):
            untried.append(deployment)
        else:
            pending = True
    return Proposal(new, lines, untried, pending)


def _solve(
    deployment: Deployment, trial: Trial | None, rate: float | None, wanted: Sheet
) -> tuple[Sensitivity, str]:
    if rate is None:
        return Sensitivity(), ""
    if not trial or not trial.healthy_s:
        raise Refusal(
            _("%(machine)s has no healthy running replayed yet, so its rate cannot be set.")
            % {"machine": deployment.machine}
        )
    priced = wanted.of(deployment.machine_id)
    limit = trial.limit_for(rate, priced)
    remark = ""
    if trial.effect(replace(priced, limit=limit)).false_per_week > rate:
        remark = _("It cannot be made that quiet: a clear deviation always alarms.")
    elif rate * trial.healthy_s < WEEK_S:
        remark = _("Its history is too short to show that rate, so it is made no more sensitive.")
    elif not trial.has_room(rate * trial.healthy_s / WEEK_S, priced):
        remark = _("Its unanswered alarms may be real. Override the false ones, then try again.")
    return Sensitivity(rate, limit), remark
