"""The detector that learns from labels: a classifier for each type of machine, on the baseline."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ml_core import devices
from ml_core.detector import Evidence, Job
from ml_core.examples import Example
from ml_core.language import gettext as _
from ml_core.sensors import lessons, syllabus
from ml_core.sensors.baseline import Baseline
from ml_core.sensors.detector import TrainingSet
from ml_core.sensors.features import Lens, Seen
from ml_core.sensors.lessons import Lessons
from ml_core.sensors.namer import Namer
from ml_core.sensors.profile import Profile, Windows
from ml_core.sensors.sentence import listed
from ml_core.stage import Variant

MAX_WINDOWS, MAX_CELLS = 12_000, 12_000_000  # labelled, of one type
HEALTHY_SHARE = FOREIGN_SHARE = 1 / 3  # of that, on top
MIN_WINDOWS = 8  # of one example or one machine, however many there are


@dataclass(frozen=True)
class Classifier(Baseline):
    """Machines whose type has no labels are left to their baselines, exactly."""

    LEARNS_LABELS = True

    lenses: dict[str, Lens]
    namers: list[Namer]
    served: dict[str, int]  # each machine's place in `namers`

    @classmethod
    def fit(cls, data: TrainingSet, job: Job) -> Self:
        devices.resolve(job.device)
        lenses = {m: Lens.fit(each, data.healthy[m].windows) for m, each in data.profiles.items()}
        found = cls(data.profiles, Baseline.fit(data, job.part(0, 0.02)).views, lenses, [], {})
        types = _types(data, job)
        labelled: dict[str, Lessons] = {}
        for machines, part in job.part(0.02, 0.15).each(types):
            labelled |= found._read(data, machines, part)
        if not labelled:
            job.notes.append(_("There are no examples of faults, so none can be named."))
        types = [machines for machines in types if labelled.keys() & machines]
        for machines, part in job.part(0.15, 1).each(types):
            name = job.types.get(machines[0]) or machines[0]
            found._teach(data, machines, labelled, part.about(name))
        return found

    def _read(self, data: TrainingSet, machines: list[str], job: Job) -> dict[str, Lessons]:
        examples = [example for machine in machines for example in data.labelled.get(machine, [])]
        most = max(self._room(machines) // max(len(examples), 1), MIN_WINDOWS)
        found, empty = defaultdict(list), []
        for done, example in enumerate(examples):
            job.progress(done / len(examples), _("Reading examples of faults"))
            if read := lessons.labelled(example, *self._tools(example.machine), most):
                found[example.machine].append(read)
            else:
                empty.append(example)
        _note_empty(empty, job)
        return {machine: lessons.together(parts) for machine, parts in found.items()}

    def _teach(
        self, data: TrainingSet, machines: list[str], labelled: dict[str, Lessons], job: Job
    ) -> None:
        def note(text: str) -> None:
            job.notes.append(f"{listed(machines) or _('The machine')}: {text}.")

        lenses, room, taught = self.lenses, self._room(machines), sorted(labelled.keys() & machines)
        channels = tuple(dict.fromkeys(c for machine in taught for c in lenses[machine].channels))
        if unlike := [m for m in machines if m not in taught and not lenses[m].covers(channels)]:
            text = _("%(machine)s: too few channels match those of its type to name faults.")
            job.notes.append(text % {"machine": listed(unlike)})
            machines = [machine for machine in machines if machine not in unlike]
        own = [labelled[machine].arranged(lenses[machine], channels) for machine in taught]
        most = max(int(HEALTHY_SHARE * room) // len(machines), 10 * MIN_WINDOWS)
        for name in machines:
            read = lessons.healthy(name, data.healthy[name], *self._tools(name), most)
            own.append(read.arranged(lenses[name], channels))
        others = [m for m in labelled if m not in machines and lenses[m].covers(channels)]
        stride = 1 + int(sum(len(labelled[m]) for m in others) / (FOREIGN_SHARE * room))
        foreign = [
            labelled[m].take(np.arange(0, len(labelled[m]), stride)).arranged(lenses[m], channels)
            for m in others
        ]
        foreign = [lessons.together(foreign)] if foreign else []
        if namer := syllabus.learn(lessons.together(own), foreign, channels, note, job):
            self.served.update(dict.fromkeys(machines, len(self.namers)))
            self.namers.append(namer)

    def _tools(self, machine: str) -> tuple[Profile, Lens, lessons.Deviation]:
        return self.machines[machine], self.lenses[machine], self.views[machine].deviation

    def _room(self, machines: list[str]) -> int:
        cells = max(self.machines[m].window * len(self.machines[m].judged) for m in machines)
        return min(MAX_WINDOWS, 1 + MAX_CELLS // cells)

    def score(self, machine: str, batch: Windows) -> Evidence:
        evidence = super().score(machine, batch)
        if machine not in self.served:
            return evidence
        namer, seen = self._shown(machine, batch)
        return namer.evidence(evidence.deviation, seen)

    def log_odds(self, machine: str, batch: Windows) -> dict[str, np.ndarray]:
        namer, seen = self._shown(machine, batch)
        return namer.log_odds(seen)

    def _shown(self, machine: str, batch: Windows) -> tuple[Namer, Seen]:
        namer, lens = self.namers[self.served[machine]], self.lenses[machine]
        return namer, lens.arrange(lens.see(batch), namer.channels)

    @property
    def classes(self) -> list[str]:
        return sorted({name for namer in self.namers for name in namer.stage.outputs[1:]})


class PublishedClassifier(Classifier):
    @classmethod
    def fit(cls, data: TrainingSet, job: Job) -> Self:
        return super().fit(data, replace(job, variant=Variant.PUBLISHED))


def _types(data: TrainingSet, job: Job) -> list[list[str]]:
    """The machines of each type. One with no type is a type of its own."""
    types = defaultdict(list)
    for machine in data.profiles:
        types[job.types.get(machine) or (machine,)].append(machine)
    return list(types.values())


def _note_empty(examples: list[Example], job: Job) -> None:
    if examples:
        text = _("Examples of %(labels)s that hold no readings of steady running: %(count)d.")
        labels = sorted({f'"{label}"' for example in examples for label in example.labels})
        job.notes.append(text % {"labels": listed(labels), "count": len(examples)})
