"""From a version to its labels, and to the people who gave and approved them."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Count, F, OuterRef, Subquery, TextChoices
from django.utils.translation import gettext_lazy as _

from feedback.models import Label, LabelQuerySet, Rebaseline, Review, SpotCheck, TrainingRun
from plant.models import Action, AuditEntry


class Use(TextChoices):
    LEARNED = "learned", _("Learned")
    HELD_OUT = "held_out", _("Held out")
    WITHDRAWN = "withdrawn", _("Withdrawn since")


def labels(run: TrainingRun, use: str) -> LabelQuerySet:
    if use == Use.HELD_OUT:
        return Label.objects.filter(held_out_by=run)
    learned = Label.objects.filter(learned_by=run)
    # A proposed baseline's own labels lie withdrawn from before its run until it is accepted.
    return learned.filter(withdrawn_at__gt=run.created_at) if use == Use.WITHDRAWN else learned


def withdrawn_counts(runs: Iterable[TrainingRun]) -> Counter[int]:
    """By run: how many of the labels that it learned have since been withdrawn, in any way."""
    found = TrainingRun.learned.through.objects.filter(
        trainingrun__in=[run.id for run in runs],
        label__in=Label.objects.exclude(withdrawn_at=None),  # few, so they are looked for first
        label__withdrawn_at__gt=F("trainingrun__created_at"),
    )
    return Counter(dict(found.values_list("trainingrun").annotate(Count("id"))))


def approvers(of: LabelQuerySet) -> dict[int, str]:
    """By label, for those that someone approved."""
    entries = AuditEntry.objects.order_by("id").values("actor__username")
    # Whoever withdraws an answer takes its approver's place, so then the audit trail must say.
    approvals = entries.filter(
        subject_type="alarm",
        subject_id=OuterRef("review__alarm"),
        action__in=[Action.APPROVED, Action.REINSTATED],
        at__gte=OuterRef("review__created_at"),
    )
    overrides = of.filter(review__decision=Review.Decision.OVERRIDE)
    found = dict(overrides.values_list("id", Subquery(approvals[:1])))

    acceptances = entries.filter(
        subject_type="rebaseline", subject_id=OuterRef("rebaseline"), action=Action.REBASELINED
    )
    proposed = of.filter(source=Label.Source.REBASELINE)
    joining = Rebaseline.joining.through.objects.filter(label__in=proposed).order_by("-id")
    found |= dict(joining.values_list("label", Subquery(acceptances[:1])))

    checks = SpotCheck.objects.exclude(decided_by=None).select_related("decided_by")
    answers = list(
        of.filter(episode__startswith="spot-check-").values_list("id", "episode", "author")
    )
    numbers = [episode.rpartition("-")[2] for _id, episode, _author in answers]
    decided = {(c.episode, c.author_id): str(c.decided_by) for c in checks.filter(id__in=numbers)}
    found |= {id: decided.get((episode, author)) for id, episode, author in answers}
    return {id: name for id, name in found.items() if name}


def people(of: LabelQuerySet) -> list[tuple[str | None, int, int]]:
    """Each one's name, and how many they gave and approved. None is Harken, or a command."""
    gave = Counter(dict(of.order_by().values_list("author__username").annotate(Count("id"))))
    approved = Counter(approvers(of).values())
    return [(name, gave[name], approved[name]) for name, _n in (gave + approved).most_common()]
