"""Examples as the windows that training reads, in an order that only their content decides."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ml_core import copies
from ml_core.detector import Job
from ml_core.errors import Refusal
from ml_core.examples import MIN_HEALTHY, NORMAL, Example, Span
from ml_core.language import gettext as _
from ml_core.sound.reading import Window, windows

MAX_HEALTHY = 2000  # windows of one machine, which bounds time and memory
MAX_LABELLED = 200  # windows of one machine with the same labels


@dataclass(frozen=True)
class Excerpt:
    """One window of an example. Its sound is read again when needed, not held."""

    example: Example
    span: Span
    digest: bytes

    def read(self) -> Window:
        return next(windows(self.example.source, self.span))


@dataclass(frozen=True)
class TrainingSet:
    """By machine; the windows of an episode are together, and those of a file in order."""

    healthy: dict[str, list[Excerpt]]
    labelled: dict[str, list[Excerpt]]  # everything not normal, for the machines that have any

    @property
    def digest(self) -> str:
        content = hashlib.sha256()
        for machine, healthy in self.healthy.items():
            for excerpt in healthy + self.labelled.get(machine, []):
                content.update(repr((machine, excerpt.example.labels, excerpt.digest)).encode())
        return content.hexdigest()


def gather(examples: Sequence[Example], job: Job) -> TrainingSet:
    """A Refusal if a file cannot be read, or if no machine has enough healthy sound."""
    if not examples:
        raise Refusal(_("There are no examples; put healthy clips in a folder named `normal`."))
    found: dict[str, list[Excerpt]] = {example.machine: [] for example in examples}
    problems: Counter[str] = Counter()
    for done, example in enumerate(examples):
        job.progress(done / len(examples), _("Reading clips"))
        for window in windows(example.source, example.span):
            if window.problem:
                problems[window.problem] += 1
            else:
                digest = hashlib.sha256(window.samples.data).digest()
                found[example.machine].append(Excerpt(example, window.span, digest))
    for problem, count in sorted(problems.items()):
        note = _("Clips left out because %(problem)s: %(count)d.")
        job.notes.append(note % {"problem": problem, "count": count})

    data, shortfalls = TrainingSet({}, {}), []
    for machine in sorted(found):
        in_order = sorted(found[machine], key=lambda excerpt: (excerpt.example.id, excerpt.span))
        by_labels = _by_labels(copies.distinct(in_order, job))
        healthy = by_labels.pop((NORMAL,), [])
        if len(healthy) < MIN_HEALTHY:
            shortfalls.append(_shortfall(machine, len(healthy)))
            continue
        data.healthy[machine] = thinned(healthy, MAX_HEALTHY)
        if by_labels:
            data.labelled[machine] = [
                excerpt for same in by_labels.values() for excerpt in thinned(same, MAX_LABELLED)
            ]
    if not data.healthy:
        raise Refusal(shortfalls[0])
    job.notes.extend(shortfalls)
    return data


def thinned(excerpts: list[Excerpt], most: int) -> list[Excerpt]:
    """Episodes take turns, so that a long recording does not crowd out a short one."""
    turns: Counter[str] = Counter()
    rank = {}
    for excerpt in sorted(excerpts, key=lambda excerpt: excerpt.digest):
        turns[excerpt.example.episode] += 1
        rank[excerpt] = (turns[excerpt.example.episode], excerpt.digest)
    chosen = set(sorted(excerpts, key=rank.__getitem__)[:most])
    return [excerpt for excerpt in excerpts if excerpt in chosen]


def _by_labels(excerpts: list[Excerpt]) -> dict[tuple[str, ...], list[Excerpt]]:
    episode_key: dict[str, bytes] = {}
    file_key: dict[Example, bytes] = {}
    for excerpt in sorted(excerpts, key=lambda excerpt: excerpt.digest):
        episode_key.setdefault(excerpt.example.episode, excerpt.digest)
        file_key.setdefault(excerpt.example, excerpt.digest)
    groups = defaultdict(list)
    for excerpt in sorted(
        excerpts, key=lambda e: (episode_key[e.example.episode], file_key[e.example], e.span)
    ):
        groups[excerpt.example.labels].append(excerpt)
    return groups


def _shortfall(machine: str, count: int) -> str:
    if machine:
        message = _("%(machine)s has %(count)d different healthy clips, and needs %(least)d.")
    else:
        message = _("There are %(count)d different healthy clips, and %(least)d are needed.")
    return message % {"machine": machine, "count": count, "least": MIN_HEALTHY}
