"""Freezing the accepted labels into what a run learns from, and what it is tested on."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q
from django.utils.translation import ngettext

from detection.costs import sheet
from feedback.labelling import contradictions, overlaps, placing
from feedback.models import Label, LabelQuerySet, Part, Rebaseline, TrainingRun
from feedback.versions import parts
from ml_core.costs import Costs
from ml_core.examples import NORMAL, Example, Span, canonical
from ml_core.holdout import MIN_EPISODES
from ml_core.results import Kind
from plant.models import Channel, Machine

HOLD_OUT_ONE_IN = 5
PLENTY_HEALTHY = 50  # a baseline with fewer needs every capture
MAX_EXCERPTS = 40  # of one label: a long alarm is hours of near copies


@dataclass(frozen=True)
class Dataset:
    learned: list[Label]
    held_out: list[Label]
    context: dict[str, list[str]]  # the channels marked as such, by machine
    types: dict[str, str]  # by machine
    costs: Costs
    left_out: int = 0  # contradictions, of which neither side is read

    @property
    def notes(self) -> list[str]:
        note = ngettext(
            "Labels contradict each other in %d place. That data is left out until a supervisor "
            "settles it, under Faults.",
            "Labels contradict each other in %d places. That data is left out until a supervisor "
            "settles them, under Faults.",
            self.left_out,
        )
        return [note % self.left_out] if self.left_out else []

    @cached_property
    def hash(self) -> str:
        """Of what the labels say about which data, whichever side of the split they fall."""
        said = sorted(
            (label.machine.key, part.classes, _content(part), part.span or ())
            for label in [*self.learned, *self.held_out]
            for part in label.parts
        )
        weighed = any(label.statement != NORMAL for label in self.learned + self.held_out)
        whole = [said, self.context, self.types, asdict(self.costs) if weighed else None]
        return hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()


class Read(NamedTuple):
    labels: list[Label]
    sharing: set[int]  # the ids of those that speak of the same data as another
    disputes: list[overlaps.Overlap]


def freeze(run: TrainingRun) -> Dataset:
    proposal = Rebaseline.objects.filter(run=run).first()
    accepted = Label.objects.teaching().filter(kind=run.kind)
    chosen = (
        _proposed(proposal, accepted)
        if proposal
        else accepted.filter(machine__in=run.machines.all())
    )
    labels, sharing, disputes = read(chosen, run.kind)
    if run.first_baseline:
        labels = [label for label in labels if label.statement == NORMAL and not label.only_tests]
    # What a live version has learned cannot test it fairly, so holding that out would only cost.
    # That goes by episode, since a label may have been superseded.
    learned = Label.objects.filter(kind=run.kind, learned_by__version__deployments__isnull=False)
    known = set(learned.values_list("machine", "episode"))
    known |= {(label.machine_id, label.episode) for label in labels if label.id in sharing}
    spared = _spared([label for label in labels if not label.only_tests], known)
    spared |= {(label.machine_id, label.episode) for label in labels if label.only_tests}
    if proposal:  # what an admin has not yet promoted tests a new baseline, but teaches it nothing
        taught = set(_taught(proposal).values_list("machine", "episode"))
        spared |= {(f.machine_id, f.episode) for f in labels if f.statement != NORMAL} - taught
    held_out = {label.id for label in labels if (label.machine_id, label.episode) in spared}
    context: dict[str, list[str]] = {}
    if run.kind == Kind.SENSORS:
        marked = Channel.objects.filter(machine__in={f.machine_id for f in labels}, context=True)
        for channel in marked.select_related("machine"):
            context.setdefault(channel.machine.key, []).append(channel.name)
    return Dataset(
        [label for label in labels if label.id not in held_out],
        [label for label in labels if label.id in held_out],
        context,
        {m.key: canonical(m.type) for m in {label.machine for label in labels}},
        sheet().of(),
        left_out=len(contradictions.by_labels(disputes)),
    )


def read(chosen: LabelQuerySet, kind: str) -> Read:
    """Each label is narrowed to the parts that training may read."""
    found = chosen.select_related("machine", "review").prefetch_related("faults").with_excerpts()
    labels = _less_barred(list(found.order_by("id")), kind)
    frozen = Label.objects.filter(id__in=[label.id for label in labels])
    disputes = list(overlaps.disputes(frozen))
    parts.leave_out(labels, disputes)
    undisputed = {label.id for label in labels if label.parts}
    sharing = parts.combine(labels, overlaps.coincidences(frozen))
    return Read([label for label in labels if label.id in undisputed], sharing, disputes)


def examples(labels: Sequence[Label]) -> list[Example]:
    return [example for label in labels for example in _examples_of(label)]


def _proposed(proposal: Rebaseline, accepted: LabelQuerySet) -> LabelQuerySet:
    """Its machine's labels as they would be, and those of like machines that lent it faults."""
    machine, taught = proposal.machine, _taught(proposal)
    teachers = Machine.objects.filter(id__in=taught.exclude(statement=NORMAL).values("machine"))
    alike = [m for m in teachers if m != machine and canonical(m.type) == canonical(machine.type)]
    own = accepted.filter(machine=machine).exclude(id__in=proposal.leaving.all())
    lent = accepted.filter(
        Q(statement=NORMAL) | Q(episode__in=taught.values("episode")), machine__in=alike
    )
    return Label.objects.filter(Q(id__in=own) | Q(id__in=lent) | Q(id__in=proposal.joining.all()))


def _taught(proposal: Rebaseline) -> LabelQuerySet:
    return Label.objects.filter(learned_by__version=proposal.replaces_id)


def _less_barred(labels: list[Label], kind: str) -> list[Label]:
    """A log, an import or a late approval may call healthy what a new baseline has left behind."""
    barred: dict[int, list[Span]] = defaultdict(list)
    for each in Rebaseline.objects.filter(kind=kind, state=Rebaseline.State.ACCEPTED):
        barred[each.machine_id] += [each.barred] if each.barred else []
    for label in labels:
        if label.statement == NORMAL and barred[label.machine_id]:
            parts.bar(label, barred[label.machine_id])
    return [label for label in labels if label.parts]


def _examples_of(label: Label) -> list[Example]:
    chosen = label.parts if label.everyday else placing.spread(label.parts, MAX_EXCERPTS)
    return [
        Example(
            id=str(excerpt.capture_id or excerpt.id),
            source=excerpt.source,
            machine=label.machine.key,
            labels=classes,
            episode=label.episode,
            exceptional=label.statement == NORMAL and not label.everyday,
            span=span,
        )
        for excerpt, span, classes in chosen
    ]


def _content(part: Part) -> str:
    excerpt = part.excerpt
    return excerpt.capture.sha256 if excerpt.capture else str(excerpt.source.origins(part.span))


def _spared(labels: Sequence[Label], needed: set[tuple[int, str]]) -> set[tuple[int, str]]:
    """The episodes to hold out, whole: one in five, while each class keeps enough to learn from."""
    groups = defaultdict(set)
    for label in labels:
        groups[label.machine_id, label.episode].update(_groups(label))
    left = Counter(group for own in groups.values() for group in own)
    plenty = {group: count >= PLENTY_HEALTHY for group, count in left.items()}
    spared = set()
    for episode in sorted(groups.keys() - needed):
        own = groups[episode]
        if _bucket(episode[1]) == 0 and all(
            plenty[g] if g[-1] else left[g] > MIN_EPISODES for g in own
        ):
            spared.add(episode)
            left.subtract(own)
    return spared


def _groups(label: Label) -> list[tuple[int, str, bool]]:
    """The labels that could stand in for this one. Everyday data cannot for a new normal."""
    return [(label.machine_id, name, label.everyday) for name in label.classes]


def _bucket(episode: str) -> int:
    return int.from_bytes(hashlib.sha256(episode.encode()).digest()) % HOLD_OUT_ONE_IN
