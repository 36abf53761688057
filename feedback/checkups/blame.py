"""Global SHAP: where a machine's explanations put the blame, in all and for each fault."""

from collections import defaultdict
from itertools import combinations
from typing import Any

from django.utils.translation import gettext as _

from detection.alarms import EXPLAIN
from detection.models import Deployment
from explain import explanations, summaries
from explain.models import Explanation
from feedback.checkups.advice import Finding, finding
from feedback.labelling import labels
from feedback.models import Advice, Label
from ml_core.results import FLAGGED, Kind
from plant import faults as fault_names
from plant import jobs
from plant.models import Job

MOST_LABELS, MOST_EXPLAINED = 200, 200
WANTED, ENOUGH = 5, 3  # explanations of one fault: to ask for, and to draw a conclusion from
ONE_PLACE, SAME = 0.7, 0.95  # a share of the blame, and a cosine
FALSE = ""  # stands for the alarms that were overridden as no fault


def of(live: Deployment) -> Finding:
    """People's labels say which fault an explanation is of, not the model's guesses."""
    groups = _groups(live)
    flagged = Explanation.objects.filter(
        prediction__machine=live.machine_id,
        prediction__kind=live.kind,
        prediction__verdict__in=FLAGGED,
    )
    newest = list(flagged.order_by("-id").values_list("prediction", flat=True)[:MOST_EXPLAINED])
    wanted = Explanation.objects.filter(prediction__in={*newest}.union(*groups.values()))
    records = dict(wanted.values_list("prediction", "record"))
    current = fault_names.namer()
    for record in records.values():
        record["faults"] = {current([old])[0]: own for old, own in record.get("faults", {}).items()}

    def summary(ids: list[int], fault: str | None = None) -> dict[str, Any] | None:
        return summaries.of(live.kind, [records[id] for id in ids], fault) if ids else None

    false = summary(groups.pop(FALSE, []))
    figures = {
        "all": summary(newest),
        "false": false,
        "faults": {name: summary(ids, name) for name, ids in sorted(groups.items())},
    }
    return figures | _advice(live.kind, false, groups, explained=bool(records))


def pending(live: Deployment) -> bool:
    """Whether any of its heatmaps is still on its way."""
    owed = Job.objects.filter(task=EXPLAIN).exclude(status=Job.Status.FAILED)
    return live.machine.predictions.filter(id__in=owed.values("subject_id")).exists()


def _groups(live: Deployment) -> dict[str, list[int]]:
    """One explained verdict for each label. Imported examples have none, so a few are asked for."""
    said = live.machine.labels.accepted().filter(kind=live.kind)
    overrides = said.exclude(review=None).exclude(statement__in=Label.FAULTY)
    chosen = (said.filter(statement=Label.Statement.FAULT) | overrides).prefetch_related("faults")
    groups, unexplained = defaultdict(list), defaultdict(list)
    for label in chosen.with_excerpts()[:MOST_LABELS]:
        worst_first = labels.unfold_verdicts(label).order_by("-score", "id")
        verdicts = worst_first.values_list("id", flat=True)
        explained = verdicts.filter(explanation__isnull=False).first()
        for name in label.classes if label.statement == Label.Statement.FAULT else [FALSE]:
            if explained:
                groups[name].append(explained)
            else:
                unexplained[name].append(verdicts)
    for name, rest in unexplained.items():
        lacking = max(WANTED - len(groups.get(name, ())), 0)
        ids = {id for verdicts in rest[:lacking] for id in verdicts[:1]}
        tried = Job.objects.filter(task=EXPLAIN, subject_id__in=ids).values_list(
            "subject_id", flat=True
        )
        jobs.enqueue(EXPLAIN, *ids.difference(tried), backlog=True)
    return dict(groups)


def _advice(
    kind: str, false: dict[str, Any] | None, groups: dict[str, list[int]], *, explained: bool
) -> Finding:
    on_photos = false and false["count"] >= ENOUGH and kind == Kind.PHOTO
    if false and on_photos and max(each["share"] for each in false["places"]) >= ONE_PLACE:
        why = _("False alarms keep pointing at one spot, %(most)s, as dirt on a lens does.")
        return finding(Advice.CHECK_SENSOR, why % false)
    for first, second in combinations(sorted(groups), 2):
        both = {*groups[first]} & {*groups[second]}  # faults that came together look alike for that
        sides = [[id for id in groups[name] if id not in both] for name in (first, second)]
        enough = min(map(len, sides)) >= ENOUGH
        if enough and summaries.alike(*map(explanations.signatures_of, sides)) >= SAME:
            why = _("“%(first)s” and “%(second)s” stand out alike, and may be one fault.")
            return finding(Advice.COMPARE_FAULTS, why % {"first": first, "second": second})
    if not explained:
        return finding(Advice.NOTHING, _("Nothing that was flagged has been explained yet."))
    return finding(Advice.NOTHING, _("No pattern here calls for a change."))
