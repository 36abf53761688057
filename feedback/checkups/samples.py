"""Sketches of a bounded sample of one machine's data: learned, labelled, recent and unlabelled."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import compress
from math import ceil
from typing import Any, NamedTuple, Self

import numpy as np
from django.conf import settings
from django.db.models import F, Max, Q, QuerySet
from django.utils import timezone

from detection import costs, deployments
from detection.models import Deployment, Prediction
from feedback.labelling import healthy, labels
from feedback.labelling.placing import spread
from feedback.models import Label, LabelQuerySet, SpotCheck
from feedback.versions import datasets
from ml_core import spans
from ml_core.errors import Refusal
from ml_core.examples import NORMAL, Span
from ml_core.results import AT_REST, FLAGGED, Kind
from ml_core.watching import sketches
from ml_core.watching.sketches import STRETCH_ROWS, Sketch
from plant.stored import Stored

RECENT, OFFERED_FOR, TURN = timedelta(days=3), timedelta(days=30), timedelta(minutes=30)
MOST_ALIKE = 48  # of the healthy data that was learned, and of the recent
MOST_LABELS, MOST_OF_A_LABEL = 200, 3
MOST_OFFERED, MOST_SEARCHED = 200, 50_000
LEAST_RECENT = 24  # of a slow feed, which is read further back for them
SCATTER, RANGE = 40_503, 65_536  # a hash of ids, to thin them evenly and alike each time


class Labelled(NamedTuple):
    label: Label
    sketch: Sketch


class Unlabelled(NamedTuple):
    prediction: Prediction
    span: Span  # its own, or for readings the stretch that it ends
    sketch: Sketch


class _Row(NamedTuple):
    id: int  # of a verdict
    end_s: float  # 0 for an imported file that came with no time
    flagged: bool
    turn: int  # the same for near copies: its half hour, or else its file


@dataclass(frozen=True)
class Samples:
    live: Deployment
    model: Any

    @classmethod
    def of(cls, live: Deployment) -> Self:
        model = deployments.load(live.version.folder).priced(costs.pricing(live).costs)
        return cls(live, model.cached(settings.FEATURES_DIR))

    @cached_property
    def learned(self) -> list[Labelled]:
        """Of the everyday healthy data that the live version learned from."""
        chosen = self._read(self._baseline, spread(self._ids(self._baseline), MOST_ALIKE))
        each = ceil(MOST_ALIKE / max(len(chosen), 1))
        return self._of_labels(chosen, each)

    @cached_property
    def labelled(self) -> list[Labelled]:
        """Of the newest labels besides."""
        others = self._labels.teaching().exclude(id__in=self._baseline)
        chosen = self._read(others, self._ids(others)[-MOST_LABELS:])
        return self._of_labels(chosen, MOST_OF_A_LABEL)

    def recent(self) -> list[Sketch]:
        """Of its last days of running since it was learned or repaired, less what is explained."""
        fed = self._verdicts.filter(history=False)
        if not (ends := list(fed.values_list("end", flat=True)[:LEAST_RECENT])):
            return []
        reach = max(RECENT, timedelta(seconds=LEAST_RECENT * self._stretch_s))
        learned_to = self._baseline.exclude(source=Label.Source.IMPORT).aggregate(at=Max("end"))
        repaired = self.live.machine.repairs.aggregate(at=Max("at"))
        began = min(ends[0] - reach, ends[-1])
        since = max(filter(None, [began, learned_to["at"], repaired["at"]]))
        explained = self._labels.accepted().exclude(statement=NORMAL)
        free = self._free(fed.filter(end__gte=since).exclude(alarm__confirmed=True), explained, [])
        if self._stretch_s:
            free = list({each.end_s // self._stretch_s: each for each in free}.values())
        return [each.sketch for each in self._of_verdicts(spread(free, MOST_ALIKE))]

    def unlabelled(self) -> list[Unlabelled]:
        """One of each turn that no one has been asked about: a flagged one, if it has any."""
        machine, turns = self.live.machine, defaultdict(list)
        lately = Q(history=True) | Q(end__gt=timezone.now() - OFFERED_FOR)
        verdicts = self._verdicts.filter(lately, alarm=None)
        for each in self._free(verdicts, self._labels.accepted(), labels.in_alarm(machine)):
            turns[each.turn].append(each)
        asked = machine.spot_checks.exclude(~Q(why=""), state=SpotCheck.State.OPEN)
        for each in self._rows(self._verdicts.filter(id__in=asked.values("prediction"))):
            turns.pop(each.turn, None)
        odd: list[_Row] = []
        plain: list[_Row] = []
        for rows in turns.values():
            flagged = [each for each in rows if each.flagged]
            (odd if flagged else plain).append((flagged or rows)[len(flagged or rows) // 2])
        odd = spread(odd, max(MOST_OFFERED // 2, MOST_OFFERED - len(plain)))
        return self._of_verdicts(odd + spread(plain, MOST_OFFERED - len(odd)))

    @property
    def _labels(self) -> LabelQuerySet:
        return Label.objects.filter(machine=self.live.machine_id, kind=self.live.kind)

    @property
    def _baseline(self) -> LabelQuerySet:
        learned = self._labels.filter(learned_by__version=self.live.version_id, statement=NORMAL)
        return learned.exclude(source__in=Label.NEW_NORMALS)

    @property
    def _verdicts(self) -> QuerySet[Prediction]:
        judged = self.live.machine.predictions.filter(kind=self.live.kind, score__isnull=False)
        judged = judged.with_data()
        return judged.filter(problem="").exclude(version=None).exclude(state__in=AT_REST)

    @cached_property
    def _stretch_s(self) -> float:
        if self.live.kind != Kind.SENSORS:
            return 0
        return STRETCH_ROWS * self.model.pace(self.live.machine.key).step_s

    def _free(
        self, verdicts: QuerySet[Prediction], said: LabelQuerySet, holes: Iterable[Span]
    ) -> list[_Row]:
        """Oldest first, those that are clear of some labels and times, and of maintenance."""
        holes = [*holes, *self.live.machine.maintenance.spans()]
        if self.live.kind == Kind.SENSORS:
            holes += healthy.covered(said)
        else:
            verdicts = verdicts.exclude(capture__excerpts__label__in=said)
        rows = self._rows(verdicts)[::-1]
        reach = spans.joined((start_s, end_s + self._stretch_s) for start_s, end_s in holes)
        return list(compress(rows, ~spans.within(reach, np.array([row.end_s for row in rows]))))

    def _rows(self, verdicts: QuerySet[Prediction]) -> list[_Row]:
        fields = ("id", "end", "verdict", "history", "capture", "capture__timed")
        if (count := verdicts.count()) > MOST_SEARCHED:
            hashed = verdicts.alias(hash=F("id") * SCATTER % RANGE)
            verdicts = hashed.filter(hash__lt=RANGE * MOST_SEARCHED // count)
        rows = []
        for id, end, verdict, history, capture, timed in verdicts.values_list(*fields):
            placed = timed or not (history and capture)
            alone = self.live.kind == Kind.PHOTO or not placed
            turn = -capture if alone else int(end.timestamp() // TURN.total_seconds())
            rows.append(_Row(id, end.timestamp() if placed else 0, verdict in FLAGGED, turn))
        return rows

    def _ids(self, of: LabelQuerySet) -> list[int]:
        return list(of.order_by("id").values_list("id", flat=True))

    def _read(self, of: LabelQuerySet, ids: Sequence[int]) -> list[Label]:
        chosen = of.filter(id__in=ids).select_related("machine").prefetch_related("faults")
        return list(chosen.with_excerpts().order_by("id"))

    def _of_labels(self, chosen: Sequence[Label], most: int) -> list[Labelled]:
        found = []
        for label in chosen:
            parts = [
                (e.source, s) for e in datasets.examples([label]) for s in self._cut(e.span, most)
            ]
            drawn = (self._sketch(*part) for part in spread(parts, most))
            found += [Labelled(label, sketch) for sketch in drawn if sketch]
        return found

    def _cut(self, span: Span | None, most: int) -> list[Span | None]:
        if not (span and self._stretch_s):
            return [span]
        count = min(max(int((span[1] - span[0]) // self._stretch_s), 1), most)
        ends_s = np.linspace(span[1], span[0] + self._stretch_s, count).tolist()[::-1]
        return [(max(end_s - self._stretch_s, span[0]), end_s) for end_s in ends_s]

    def _of_verdicts(self, rows: Sequence[_Row]) -> list[Unlabelled]:
        found = []
        chosen = Prediction.objects.filter(id__in=[row.id for row in rows])
        for each in chosen.select_related("capture").order_by("id"):
            source, span = each.data
            if self._stretch_s:
                source, span = Stored(each.machine_id), (each.end_s - self._stretch_s, each.end_s)
            if sketch := self._sketch(source, span):
                found.append(Unlabelled(each, span, sketch))
        return found

    def _sketch(self, source: Any, span: Span | None) -> Sketch | None:
        with suppress(Refusal):  # its file is gone
            return sketches.of(self.model, self.live.machine.key, source, span)
        return None
