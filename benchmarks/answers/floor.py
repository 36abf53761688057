"""A plant's people and microphones, acting through the services of a scratch installation."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

import numpy as np
from django.utils import timezone

from benchmarks import scratch
from benchmarks.sound import changes
from benchmarks.sound.changes import Change
from detection.models import Alarm, Prediction
from feedback.imports import importing, table_imports
from feedback.models import SpotCheck, TrainingRun
from feedback.reviewing import closing, reviews, spot_checks
from feedback.versions import promotion, runs
from ml_core.examples import Example
from ml_core.folders import kind_of
from ml_core.results import Kind
from plant import captures, machines, people
from plant.models import Role

CLIP = timedelta(seconds=10)


class Floor:
    def __init__(self) -> None:
        self.work, self.rng = scratch.worker(), np.random.default_rng(0)
        self.now = timezone.now() - timedelta(days=2)
        self.operator, self.supervisor, self.admin = (
            people.add(role, role, "a long password")
            for role in (Role.OPERATOR, Role.SUPERVISOR, Role.ADMIN)
        )

    def bring(self, examples: Iterable[Example], machine: str = "") -> None:
        named = [replace(each, machine=machine or each.machine) for each in examples]
        if kind_of(named[0].source) == Kind.SENSORS:
            table_imports.import_files(named)
        else:
            importing.import_examples(named, by=self.admin)
        self.work()

    def hear(self, name: str, example: Example, change: Change | None = None) -> Prediction:
        """A machine's next clip, ten seconds after the last."""
        machine = machines.find(name)
        assert machine
        self.now += CLIP
        with changes.altered(example, change or changes.gain(0), self.rng) as clip:
            capture = captures.receive(machine, clip.source, name=clip.id, recorded_at=self.now)
        self.work()
        return capture.predictions.get()

    def episode(
        self, name: str, examples: Iterable[Example], change: Change | None, cause: str = ""
    ) -> tuple[list[Prediction], Alarm | None]:
        """Some clips, and the alarm that they raise: overridden if there is a cause, and closed."""
        heard = [self.hear(name, example, change) for example in examples]
        alarm = heard[0].machine.alarms.active().filter(data_problem=False).first()
        if alarm and cause:
            answer = {"decision": "override", "cause": cause, "reason": "Checked."}
            reviews.approve(reviews.submit(alarm, by=self.operator, **answer), by=self.supervisor)
        if alarm:
            closing.close(alarm, by=self.supervisor, note="Nothing to do.")
        return heard, alarm

    def vouch(self, prediction: Prediction) -> None:
        """As if a spot check had come up on it, and been answered and approved as healthy."""
        check = SpotCheck.objects.create(machine=prediction.machine, prediction=prediction)
        spot_checks.answer(check, by=self.operator, answer=SpotCheck.Answer.HEALTHY)
        spot_checks.approve(check, by=self.supervisor)

    def retrain(self, kind: str, *names: str, seed: int = 0) -> TrainingRun:
        run = runs.start(kind, filter(None, map(machines.find, names)), by=self.admin, seed=seed)
        self.work()
        run.refresh_from_db()
        if not run.version:
            raise RuntimeError(f"the run made no version: {run.message}")
        promotion.promote(run.version, by=self.admin, reason="For the benchmark.")
        return run
