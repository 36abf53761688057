"""Cross-validation: what is learned from all the labels, against the healthy data alone."""

from collections.abc import Callable, Sequence
from typing import Any

from ml_core.detector import Job, Progress
from ml_core.errors import Refusal
from ml_core.evaluation import gate, measures
from ml_core.evaluation.cases import Case, Outcome, is_novel
from ml_core.evaluation.trials import Trial
from ml_core.examples import NORMAL, Example
from ml_core.language import gettext as _
from ml_core.results import Kind, Prediction
from ml_core.sound.reading import CLIP_SECONDS

Fit = Callable[[Sequence[Example], Progress], Any]
FIT_SHARE = 0.8  # of a fold's time


def validate(
    folds: Sequence[tuple[list[Example], list[Example]]], baseline: Fit, fit: Fit | None, job: Job
) -> dict[str, Any]:
    """As the gate would report it, with the baseline as `live`. With no `fit`, it is both sides."""
    cases: list[Case] = []
    false_alarms, running_s = [0, 0], [0.0, 0.0]
    for number, (kept, held) in enumerate(folds):
        part = job.part(number / len(folds), (number + 1) / len(folds))
        rivals = [baseline([e for e in kept if e.labels == (NORMAL,)], part.part(0, 0.1).progress)]
        rivals += [fit(kept, part.part(0.1, FIT_SHARE).progress)] if fit else []
        job.notes.extend(note for note in rivals[-1].notes if note not in job.notes)
        known = [example for example in held if all(example.machine in m.machines for m in rivals)]
        for done, example in enumerate(known):
            part.part(FIT_SHARE, 1).progress(done / len(known), _("Testing"))
            found = [list(m.predict(example.machine, example.source, example.span)) for m in rivals]
            sides, model = (found[0], found[-1]), rivals[-1]
            live, candidate = (Outcome.of(windows, model.kind) for windows in sides)
            cost, novel = (
                model.costs.of_worst(example.labels),
                is_novel(example.labels, model.faults),
            )
            about = {"machine": example.machine, "file": example.id}
            cases.append(Case(example.labels, live, candidate, cost, True, novel, about))
            if example.labels == (NORMAL,) and _is_timed(example, model.kind):
                for side, rival in enumerate((rivals[0], model)):
                    trial = _trial(rival, example.machine, sides[side])
                    if trial.healthy_s:  # a lone clip has no running time to set its alarm against
                        false_alarms[side] += trial.false_alarms(model.costs)
                        running_s[side] += trial.healthy_s
    if not any(case.judged for case in cases):
        raise Refusal(_("there is too little in it to hold any out for a test; add healthy data"))
    report = gate.judge(cases)
    report["measures"] += measures.per_week(false_alarms, running_s)
    wrong = [case for case in cases if case.judged and case.is_wrong(case.candidate)]
    return report | {"mistakes": [gate.listed(case) for case in wrong]}


def _trial(model: Any, machine: str, windows: Sequence[Prediction]) -> Trial:
    """Stops, and gaps in the data, are not running time."""
    beat_s = model.pace(machine).beat_s if model.kind == Kind.SENSORS else CLIP_SECONDS
    return Trial.of([(window.end, window) for window in windows], [], [], model.kind, beat_s)


def _is_timed(example: Example, kind: Kind) -> bool:
    return kind != Kind.SENSORS or all(table.timed for table in example.source.tables(example.span))
