"""From a checkup's figures to plain suggestions."""

from collections import Counter
from datetime import timedelta
from typing import Any

from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from detection.models import Deployment
from feedback.labelling import healthy
from feedback.models import Advice, Label, LabelQuerySet, Review, TrainingRun
from ml_core.examples import NORMAL
from ml_core.holdout import MIN_EPISODES
from ml_core.results import Kind

Finding = dict[str, Any]  # figures, with an `advice` and a `why`

LATELY = timedelta(days=30)
MANY_OVERRIDES, HIGH_RATE = 3, 0.5
LONE_AMONG = 3  # channels


def finding(advice: Advice, why: str) -> Finding:
    return {"advice": advice.value, "why": why}


def urgency(advice: str) -> int:
    return Advice.values[::-1].index(advice)


def on_drift(live: Deployment, drift: dict[str, Any] | None) -> Finding:
    """Wear drifts too. So a new baseline is suggested only where a repair explains the change."""
    if not drift:
        return finding(Advice.NOTHING, _("There is too little new data to tell."))
    moved = [level for level in drift["levels"] if level["moved"]]
    if not (moved or drift["scores"]["moved"]):
        return drift | finding(Advice.NOTHING, _("It runs as it did when it was learned."))
    what = _change(moved[0]) if moved else _("Its scores stay near or over the alarm line.")
    if live.kind == Kind.SOUND and drift["even"]:
        what = _("Every pitch is %(change)+.0f dB from what was learned.") % moved[0]
    advice, why = _cause(live, moved, drift)
    return drift | finding(advice, f"{what} {why}")


def on_overrides(live: Deployment) -> Finding:
    """Of the alarms that this version raised lately, and that someone could judge."""
    answers = Review.objects.filter(
        alarm__machine=live.machine_id,
        alarm__kind=live.kind,
        alarm__trigger__version=live.version_id,
        created_at__gt=timezone.now() - LATELY,
        state__in=Review.STANDING,
    )
    answered = answers.exclude(decision=Review.Decision.UNSURE).count()
    overrides = list(answers.filter(decision=Review.Decision.OVERRIDE))
    causes = Counter(review.cause for review in overrides)
    count = len(overrides)
    figures = {"answered": answered, "overridden": count, "causes": dict(causes.most_common())}
    what = _("%(overridden)d of %(answered)d answered alarms were overridden.") % figures
    if not answered:
        return figures | finding(Advice.NOTHING, _("No alarm has been answered lately."))
    if count < max(MANY_OVERRIDES, HIGH_RATE * answered):
        return figures | finding(Advice.NOTHING, what)
    if 2 * causes[Review.Cause.SENSOR] >= count:
        advice, why = Advice.CHECK_SENSOR, _("People put them down to the sensor.")
    elif 2 * sum(review.state == Review.State.PENDING for review in overrides) >= count:
        advice, why = Advice.APPROVE, _("They teach nothing while they wait for approval.")
    elif _unlearned(live).filter(review__in=overrides).exists():
        advice, why = Advice.RETRAIN, _("The live version has not learned from them.")
    else:
        advice, why = Advice.WEIGH_COSTS, _("It has learned from them, and may be set too keen.")
    return figures | finding(advice, f"{what} {why}")


def on_labels(live: Deployment, doubted: int) -> Finding:
    """Doubts come first, so that a retraining does not learn them."""
    standing = _labels(live).accepted().exclude(source=Label.Source.CORRECTED).values("episode")
    gone = _labels(live).filter(learned_by__version=live.version_id).exclude(episode__in=standing)
    count, withdrawn = (of.values("episode").distinct().count() for of in (_unlearned(live), gone))
    figures = {"doubted": doubted, "new": count, "withdrawn": withdrawn}
    if doubted:
        why = ngettext(
            "%d label does not fit the others.", "%d labels do not fit the others.", doubted
        )
        return figures | finding(Advice.SECOND_LOOK, why % doubted)
    if withdrawn:
        why = ngettext(
            "The live version learned from %d label that has been withdrawn.",
            "The live version learned from %d labels that have been withdrawn.",
            withdrawn,
        )
        return figures | finding(Advice.RETRAIN, why % withdrawn)
    if count >= MIN_EPISODES:
        return figures | finding(Advice.RETRAIN, _("%d labels are not in use yet.") % count)
    return figures | finding(Advice.NOTHING, _("No label is in doubt."))


def _cause(live: Deployment, moved: list[Any], drift: dict[str, Any]) -> tuple[Advice, str]:
    learned = _labels(live).filter(learned_by__version=live.version_id, statement=NORMAL)
    learned_to = learned.aggregate(at=Max("end"))["at"]
    if _unlearned(live).filter(statement=NORMAL, source__in=Label.NEW_NORMALS).exists():
        return Advice.RETRAIN, _("A new normal has been approved, and is not in use yet.")
    if live.machine.repairs.filter(at__gt=learned_to).exists():
        return Advice.REBASELINE, _("It has been repaired since it was learned.")
    if live.kind == Kind.SOUND and drift["even"]:
        return Advice.CHECK_SENSOR, _("The microphone may have been moved, or its gain changed.")
    if live.kind == Kind.PHOTO and moved:
        return Advice.CHECK_SENSOR, _("The light, the lens or the camera may have changed.")
    if live.kind == Kind.SENSORS and len(moved) == 1 and len(drift["levels"]) >= LONE_AMONG:
        return Advice.CHECK_SENSOR, _("It alone has moved. If it reads true, check the machine.")
    if healthy.standing(live, None).provisional:
        return Advice.CHECK_MACHINE, _("If it is well, its provisional baseline needs more data.")
    return Advice.CHECK_MACHINE, _("Slow wear looks like this.")


def _change(level: dict[str, Any]) -> str:
    words = {side: f"{level[side]:.4g} {level['unit']}".strip() for side in ("then", "now")}
    if level["unit"] in ("dB", "%"):
        words = {side: f"{level[side]:.1f} {level['unit']}" for side in words}
    return _("%(name)s has gone from %(then)s to %(now)s.") % (level | words)


def _labels(live: Deployment) -> LabelQuerySet:
    return Label.objects.filter(machine=live.machine_id, kind=live.kind)


def _unlearned(live: Deployment) -> LabelQuerySet:
    return _labels(live).unused_by(TrainingRun.objects.filter(version=live.version_id))
