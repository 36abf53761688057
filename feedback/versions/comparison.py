"""Candidate against live: both replay the same labelled episodes and the same recent running."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from django.conf import settings

from detection import costs, deployments
from detection.models import Deployment
from feedback.models import Label, TrainingRun
from feedback.versions import datasets, recent
from ml_core.evaluation import gate
from ml_core.evaluation.cases import Case, Names, Outcome, is_novel
from ml_core.evaluation.finding import Finding
from plant import faults
from plant.models import Machine

if TYPE_CHECKING:
    from ml_core.model import Model

Gate = TrainingRun.Gate
GATES = {
    Finding.WORSE: Gate.FAILED,
    Finding.UNPROVEN: Gate.UNPROVEN,
    Finding.NO_WORSE: Gate.PASSED,
    Finding.BETTER: Gate.PASSED,
}


def compare(candidate: "Model", dataset: datasets.Dataset, on: Iterable[Machine]) -> dict[str, Any]:
    known = [machine for machine in on if machine.key in candidate.machines]
    live = Deployment.objects.filter(machine__in=known, kind=candidate.kind)
    deployed = list(live.select_related("machine", "version").order_by("version"))
    episodes: dict[int, dict[tuple[bool, str, Names], list[Label]]] = defaultdict(dict)
    # Healthy data that the candidate learned from proves nothing, unless it once raised an alarm.
    replayed = [label for label in dataset.learned if not label.everyday]
    for held_out, labels in ((True, dataset.held_out), (False, replayed)):
        for label in labels:
            key = held_out, label.episode, tuple(sorted(label.classes))
            episodes[label.machine_id].setdefault(key, []).append(label)

    cases: list[Case] = []
    sheet, lately = costs.sheet(), []
    for deployment in deployed:
        priced = sheet.of(deployment.machine_id, deployment.id)
        rivals = [
            model.priced(priced).cached(settings.FEATURES_DIR)
            for model in (deployments.load(deployment.version.folder), candidate)
        ]
        cases += _cases(rivals, episodes[deployment.machine_id])
        lately.append(recent.replay(rivals, deployment.machine, among=len(known)))
    found = gate.judge(cases)
    return {
        "gate": GATES[found["finding"]],
        **found,
        "recent": recent.summed(lately),
        "against": deployments.by_machine(deployed),
    }


def _cases(
    rivals: Sequence["Model"], episodes: dict[tuple[bool, str, Names], list[Label]]
) -> Iterator[Case]:
    """Of one machine."""
    current = faults.namer()
    known = current([name for model in rivals for name in model.faults])
    for (held_out, _episode, classes), labels in episodes.items():
        examples = datasets.examples(labels)
        live, candidate = (
            Outcome.of(
                (w for e in examples for w in model.predict(e.machine, e.source, e.span)),
                model.kind,
                lambda names: tuple(current(names)),
            )
            for model in rivals
        )
        about = {"machine": labels[0].machine.name, "label": labels[0].id}
        miss_cost, novel = rivals[0].costs.of_worst(classes), is_novel(classes, known)
        yield Case(classes, live, candidate, miss_cost, held_out, novel, about)
