"""A data set's own labels stand in for people, who answer through the real services."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from django.db import transaction

from benchmarks import scratch
from benchmarks.answers import histories
from benchmarks.answers.histories import Secret
from benchmarks.readings import faults
from detection import deployments
from detection.models import Deployment
from feedback.checkups import examining, questions, rounds
from feedback.checkups.samples import Samples, Unlabelled
from feedback.models import Doubt, Label, SpotCheck
from feedback.reviewing import second_looks, spot_checks
from feedback.versions import datasets, runs
from ml_core import model as models
from ml_core.examples import NORMAL
from ml_core.sensors import teaching
from ml_core.sound.classifier import Classifier
from ml_core.watching import sketches
from ml_core.watching.reasons import Why
from plant import people
from plant.models import Role, User

HELD_OUT, WRONG = 1 / 4, 1 / 10
BETWEEN_CHECKUPS = 5  # answers
Classes = tuple[str, ...]


@dataclass(frozen=True)
class Plant:
    """One seed's."""

    seed: int
    tests: list[Secret]
    truth: dict[int, Classes]  # by verdict
    operator: User
    supervisor: User

    def answer(self, check: SpotCheck | None, classes: Classes = ()) -> None:
        """The supervisor approves whatever is called healthy, rightly or not."""
        assert check
        if (classes := classes or self.truth[check.prediction_id]) == (NORMAL,):
            spot_checks.answer(check, by=self.operator, answer=SpotCheck.Answer.HEALTHY)
            spot_checks.approve(check, by=self.supervisor)
        else:
            wrong = SpotCheck.Answer.WRONG
            spot_checks.answer(check, by=self.operator, answer=wrong, faults=classes)

    def retrained(self) -> float:
        kind = Deployment.objects.values_list("kind", flat=True)[0]
        frozen = datasets.freeze(runs.start(kind, by=None))
        choices: dict[str, Any] = {"costs": frozen.costs, "types": frozen.types, "seed": self.seed}
        return self.quality(models.fit(datasets.examples(frozen.learned), kind=kind, **choices))

    def quality(self, model: Any) -> float:
        marks = [
            np.mean([faults.jaccard(faults.said(p), e) for p in faults.predict(model, e)])
            for e, _verdicts in self.tests
        ]
        return float(np.mean(marks))


def study(
    data: Path, name: str, folder: Path, seeds: range, reviews: Sequence[int]
) -> list[dict[str, float]]:
    _economise()
    secrets = getattr(histories, name)(data, folder)
    scratch.worker()()
    staff = [people.add(r, r, "a long password") for r in (Role.OPERATOR, Role.SUPERVISOR)]
    truth = {p.id: example.labels for example, verdicts in secrets for p in verdicts()}
    found = []
    for seed in seeds:
        random = np.random.default_rng(seed)
        tests = [
            secrets[at] for at in random.permutation(len(secrets))[: int(HELD_OUT * len(secrets))]
        ]
        with _undone():
            for each in tests:  # with no verdict, it cannot be offered
                each.verdicts().delete()
            found.append(_one_seed(Plant(seed, tests, truth, *staff), reviews, random))
        print(name, seed, found[-1], file=sys.stderr, flush=True)
    return found


def _one_seed(
    plant: Plant, reviews: Sequence[int], random: np.random.Generator
) -> dict[str, float]:
    live = list(Deployment.objects.all())
    pool = [example for each in live for example in Samples.of(each).unlabelled()]
    figures = {"none": plant.quality(deployments.load(live[0].version.folder))}
    with _undone():
        for count, at in enumerate(random.permutation(len(pool))[: reviews[-1]], start=1):
            plant.answer(_put(pool[at]))
            if count in reviews:
                figures[f"random {count}"] = plant.retrained()
    with _undone():
        for count in range(BETWEEN_CHECKUPS, reviews[-1] + 1, BETWEEN_CHECKUPS):
            _look_over()
            for question in SpotCheck.objects.questions()[:BETWEEN_CHECKUPS]:
                plant.answer(question)
            if count in reviews:
                figures[f"queue {count}"] = plant.retrained()
        answered = SpotCheck.objects.exclude(answer="").order_by("answered_at")
        asked = list(answered.values_list("prediction", flat=True))
    by_id = {example.prediction.id: example for example in pool}
    return figures | _with_mistakes(plant, [by_id[id] for id in asked], random)


def _with_mistakes(
    plant: Plant, asked: Sequence[Unlabelled], random: np.random.Generator
) -> dict[str, float]:
    """The queue's questions again. A wrong answer is any other label of the set, at random."""
    slips, truths = random.permutation(len(asked))[: round(WRONG * len(asked))], {}
    for number, example in enumerate(asked):
        right, check = plant.truth[example.prediction.id], _put(example)
        others = sorted({*plant.truth.values(), (NORMAL,)} - {right})
        plant.answer(check, others[random.integers(len(others))] if number in slips else right)
        if check and number in slips:
            truths[check.episode] = right
    figures = {"wrong": plant.retrained(), "mistakes": len(slips), "found": 0, "bothered": 0}
    figures["right"] = Label.objects.accepted().count() - len(slips)
    _look_over()
    for doubt in Doubt.objects.open():
        decide: Any = second_looks.keep
        if truth := truths.get(doubt.label.episode):
            correct = partial(second_looks.correct, faults=truth)
            decide = second_looks.withdraw if truth == (NORMAL,) else correct
        decide(doubt, by=plant.supervisor)
        figures["found" if truth else "bothered"] += 1
    return figures | {"mended": plant.retrained() if figures["found"] else figures["wrong"]}


def _put(example: Unlabelled) -> SpotCheck | None:
    return questions.ask(example, Why.TYPICAL, worth=1)


def _look_over() -> None:
    for live in rounds.due():
        examining.examine(live)


@contextmanager
def _undone() -> Iterator[None]:
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def _economise() -> None:
    """Networks train for half their usual steps, and nothing is sketched twice."""
    for name in ("EPOCHS", "MIN_STEPS", "MAX_STEPS"):
        setattr(teaching, name, getattr(teaching, name) // 2)
    preset = Classifier.PRESET
    halves = {name: getattr(preset, name) // 2 for name in ("epochs", "min_steps", "max_steps")}
    Classifier.PRESET = replace(preset, **halves)
    draw, drawn = sketches.of, dict[object, Any]()

    def once(model: Any, machine: str, source: Any, span: Any) -> Any:
        if (key := (machine, str(source), span)) not in drawn:
            drawn[key] = draw(model, machine, source, span)
        return drawn[key]

    sketches.of = once
