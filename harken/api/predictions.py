from functools import cached_property, partial
from typing import Any, cast

from django.core.cache import cache
from django.core.paginator import Paginator
from django.db.models import Exists, Func, IntegerField, OuterRef, QuerySet
from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request

from detection import folds
from detection.models import Prediction
from harken.api.base import MachineName, Resource, by_machine
from harken.api.paging import Pages
from ml_core.results import Verdict
from plant.models import Capture, Machine

MANY, REMEMBERED_S = 1_000_000, 60  # a count of so many rows is not made again for so long
Filters: Any = by_machine(Prediction, "kind", "verdict", "capture", "alarm")


class PredictionSerializer(serializers.ModelSerializer):
    machine = MachineName(read_only=True)
    model_version = serializers.IntegerField(source="version_id", allow_null=True)
    costs = serializers.JSONField(source="pricing.values", allow_null=True)

    class Meta:
        model = Prediction
        fields = [
            *("id", "machine", "kind", "capture", "alarm", "start", "end", "verdict", "faults"),
            *("score", "threshold", "state", "problem", "model_version", "costs"),
        ]


class Verdicts(Paginator):
    """With those that are folded away, and without imported examples, which have no time."""

    def __init__(self, predictions: QuerySet[Prediction], per_page: int, asked: dict[str, str]):
        self.predictions, self.asked = predictions, asked
        self.examples = Capture.objects.filter(source=Capture.Source.EXAMPLE)
        # Only normal ones are folded, and one clip's row may hold other clips' verdicts.
        self.unfolds = asked["verdict"] in ("", Verdict.NORMAL) and not asked["capture"]
        rows = predictions.exclude(capture__in=self.examples)
        super().__init__(cast(Any, folds.Unfolded(rows) if self.unfolds else rows), per_page)

    @cached_property
    def count(self) -> int:
        key = f"predictions-{hash(tuple(self.asked.values()))}"
        if (count := cache.get(key)) is None:
            count = rows = self._count_rows()
            if self.unfolds:
                count += folds.Unfolded(self._with(verdict="")).count_folded()
            if rows >= MANY:
                cache.set(key, count, REMEMBERED_S)
        return count

    def _count_rows(self) -> int:
        """From indexes alone. None holds the normal ones, or knows an example, so it subtracts."""
        terms = [(1, self.predictions)]
        if self.asked["verdict"] == Verdict.NORMAL and not self.asked["machine"]:
            others = (self._with(verdict=each) for each in Verdict if each != Verdict.NORMAL)
            terms = [(1, self._with(verdict="")), *((-1, rows) for rows in others)]
        elif self.asked["kind"] and not self.asked["verdict"]:  # its index begins with the machine
            terms = [(1, self.predictions.filter(machine__in=Machine.objects.all()))]
        theirs = Prediction.objects.filter(capture__in=self.examples)
        terms += [(-s, theirs.filter(Exists(rows.filter(id=OuterRef("id"))))) for s, rows in terms]
        counted = Func(template="COUNT(*)", output_field=IntegerField())
        first, *rest = (rows.order_by().values_list(sign * counted) for sign, rows in terms)
        # In one query, or what is scored between two could make the count negative.
        return sum(count for (count,) in first.union(*rest, all=True))

    def _with(self, verdict: str) -> QuerySet[Prediction]:
        return Filters(self.asked | {"verdict": verdict}, Prediction.objects.all()).qs


class PredictionPages(Pages):
    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        asked = {name: request.query_params.get(name, "") for name in Filters.base_filters}
        self.django_paginator_class = cast(Any, partial(Verdicts, asked=asked))
        return super().paginate_queryset(queryset, request, view)


class Predictions(Resource):
    queryset = Prediction.objects.select_related("machine", "pricing")
    pagination_class = PredictionPages
    serializer_class = PredictionSerializer
    filterset_class = Filters

    def get_object(self) -> Prediction:
        try:
            return super().get_object()
        except Http404:
            if folded := folds.find(int(self.kwargs["pk"])):
                return folded
            raise
