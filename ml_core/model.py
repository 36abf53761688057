"""Fitting, loading and using a model: the calls that the commands and the workers share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Self

import numpy as np

from ml_core import decision, registry, storage
from ml_core.costs import Costs
from ml_core.detector import Curves, Job, Progress
from ml_core.errors import Refusal
from ml_core.examples import NORMAL, RESERVED, Example, Source, Span
from ml_core.language import gettext as _
from ml_core.packing import Packed
from ml_core.results import Explanation, Kind, Prediction


@dataclass(frozen=True)
class Recipe:
    """What a person may choose about a model."""

    method: str = "auto"
    window: int | None = None  # rows of readings in one verdict
    context: Mapping[str, Collection[str]] = field(default_factory=dict)  # channels, by machine


@dataclass(frozen=True)
class Model(ABC, Generic[Source]):
    kind: ClassVar[Kind]
    CLASSIFIER: ClassVar[str]  # the method that `auto` is when there are labels
    GATHERING: ClassVar[float]  # about how much of a fit's time goes to `gather`

    method: str  # the detector's name in the registry
    detector: Any
    costs: Costs  # those it was trained with, unless it has been `priced`
    seed: int
    dataset: str  # a hash of the data and the labels that it learned from
    notes: list[str]  # what could not be learned, in plain sentences
    cache: Path | None = None  # of features, for data that is likely to be judged again
    # An exported version brings what its plant goes by.
    machine_costs: Mapping[str, Costs] = field(default_factory=dict)
    fault_names: Mapping[str, str] = field(default_factory=dict)  # the present, by the former

    @classmethod
    def fit(cls, examples: Sequence[Example[Source]], recipe: Recipe, job: Job) -> Self:
        """By the recipe's method. A classifier with no labels to learn is the baseline."""
        examples = [example for example in examples if example.labels]
        name, others = recipe.method, sum(example.labels != (NORMAL,) for example in examples)
        if name == "auto":
            name = cls.CLASSIFIER if others else registry.BASELINE
        learns_labels = registry.detector(cls.kind, name).LEARNS_LABELS
        if others and not learns_labels:
            note = _("This method learns from healthy examples alone; others left out: %(count)d.")
            job.notes.append(note % {"count": others})
        data = cls.gather(examples, recipe, job.part(0, cls.GATHERING), learns_labels)
        if learns_labels and not data.labelled:
            name = registry.BASELINE
            if recipe.method != "auto":
                job.notes.append(_("There are no faults to learn, so only baselines were learned."))
        detector = registry.detector(cls.kind, name).fit(data, job.part(cls.GATHERING, 1))
        return cls(name, detector, job.costs, job.seed, data.digest, job.notes)

    @classmethod
    @abstractmethod
    def gather(
        cls, examples: Sequence[Example[Source]], recipe: Recipe, job: Job, with_labels: bool
    ) -> Any:
        """The kind's training set. It has a `digest`, and `labelled` is true if it holds faults."""

    @classmethod
    @abstractmethod
    def warm_up(cls, device: str) -> None: ...

    @abstractmethod
    def preprocessing(self) -> dict[str, Any]:
        """What the manifest says of the data that it takes."""

    @abstractmethod
    def predict(
        self, machine: str, source: Source, span: Span | None = None
    ) -> Iterator[Prediction]:
        """One prediction for each window of the source, or of a span of it."""

    def predict_each(self, sources: Sequence[tuple[str, Source]]) -> Iterator[list[Prediction]]:
        """`predict` for several machines' sources, which a kind may work on together."""
        return (list(self.predict(machine, source)) for machine, source in sources)

    @abstractmethod
    def explain(
        self, machine: str, source: Source, span: Span | None = None, seed: int = 0
    ) -> Explanation:
        """Why the worst window of the source, or of a span of it, got its score."""

    @property
    def machines(self) -> list[str]:
        return list(self.detector.machines)

    @property
    def faults(self) -> list[str]:
        return sorted(set(self.detector.classes) - RESERVED)

    def priced(self, costs: Costs) -> Self:
        """The same model, deciding by other costs."""
        return replace(self, costs=costs)

    def as_on(self, machine: str) -> Self:
        """The same model, deciding as its plant does for that machine."""
        return self.priced(self.machine_costs.get(machine, self.costs))

    def named(self, faults: Collection[str]) -> list[str]:
        """What its plant calls them now."""
        return list(dict.fromkeys(self.fault_names.get(fault, fault) for fault in faults))

    def cached(self, folder: Path) -> Self:
        """The same model, keeping features in the folder that training does."""
        return replace(self, cache=folder)

    def save(self, folder: Path) -> None:
        packed = self.detector.save()
        manifest = {
            "kind": self.kind,
            "method": self.method,
            "machines": self.machines,
            "faults": self.faults,
            "threshold": decision.THRESHOLD,
            "miss_cost": self.costs.miss,
            "fault_costs": dict(self.costs.by_fault),
            "seed": self.seed,
            "dataset": self.dataset,
            "notes": self.notes,
            **self.preprocessing(),
            "detector": packed.tree,
        }
        storage.write(folder, manifest, packed.arrays)

    def require(self, machine: str) -> None:
        if machine not in self.detector.machines:
            message = _('This model does not know the machine "%(machine)s"; it knows %(known)s.')
            known = ", ".join(f'"{name}"' for name in self.machines)
            raise Refusal(message % {"machine": machine, "known": known})


def nothing_to_explain(source: object, problem: str) -> Refusal:
    message = _("%(name)s: there is nothing to explain, because %(problem)s.")
    return Refusal(message % {"name": source, "problem": problem})


def fit(
    examples: Sequence[Example],
    *,
    kind: str = Kind.SOUND,
    costs: Costs | None = None,
    types: Mapping[str, str] | None = None,
    variant: str = Job.variant,
    seed: int = 0,
    device: str = "auto",
    progress: Progress | None = None,
    curves: Curves | None = None,
    cache: Path | None = None,
    **choices: Any,
) -> Any:
    """Train a model of one kind. `choices` are the fields of a Recipe."""
    recipe = Recipe(**choices)
    registry.require(kind, recipe.method)
    job = Job(seed, device, costs=costs or Costs(), types=types or {}, variant=variant)
    job = replace(job, progress=progress or job.progress, curves=curves, cache=cache)
    model = registry.model(kind).fit(examples, recipe, job)
    job.progress(1, _("Done"))
    return model


def load(folder: Path, device: str = "auto") -> Any:
    with storage.opened(folder) as (manifest, arrays):
        kind, method = manifest["kind"], manifest["method"]
        packed = Packed(manifest["detector"], arrays)
        return registry.model(kind)(
            method=method,
            detector=registry.detector(kind, method).load(packed, device),
            costs=Costs(float(manifest["miss_cost"]), manifest.get("fault_costs", {})),
            seed=manifest["seed"],
            dataset=manifest["dataset"],
            notes=manifest["notes"],
            machine_costs={m: Costs(**c) for m, c in manifest.get("machine_costs", {}).items()},
            fault_names=manifest.get("fault_names", {}),
        )


def warm_up(
    explain: bool, device: str = "auto", kinds: Collection[str] = (Kind.SOUND, Kind.SENSORS)
) -> None:
    """Pay for imports, compilation and first calls now, so that the first real job is fast."""
    for kind in kinds:
        registry.model(kind).warm_up(device)
    if explain:
        from ml_core import shapley

        shapley.attribute(lambda masks: np.mean(masks, axis=(1, 2)), (2, 2), evaluations=8, seed=0)
        shapley.attribute_faults(lambda masks: {"": masks[:, 0, 0]}, [""], (2, 2), 8, seed=0)
