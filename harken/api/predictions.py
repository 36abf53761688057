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
from plant.models import Capture

MANY, REMEMBERED_S = 1_000_000, 60  # a count of so many rows is not made again for so long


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
        self.predictions, self.key = predictions, f"predictions-{hash(frozenset(asked.items()))}"
        self.examples = Capture.objects.filter(source=Capture.Source.EXAMPLE)
        self.unfolds = not asked.get("capture")  # one clip's row may hold other clips' verdicts
        rows = predictions.exclude(capture__in=self.examples)
        super().__init__(cast(Any, folds.Unfolded(rows) if self.unfolds else rows), per_page)

    @cached_property
    def count(self) -> int:
        if (count := cache.get(self.key)) is None:
            rows = self._count_rows()
            count = rows + (folds.Unfolded(self.predictions).count_folded() if self.unfolds else 0)
            if rows >= MANY:
                cache.set(self.key, count, REMEMBERED_S)
        return count

    def _count_rows(self) -> int:
        """Subtracting the examples' spares a join on every row."""
        theirs = Prediction.objects.filter(capture__in=self.examples)
        listed = theirs.filter(Exists(self.predictions.filter(id=OuterRef("id"))))
        # In one query, since examples that are scored between two would make the count negative.
        count = Func(template="COUNT(*)", output_field=IntegerField())
        whole, part = (rows.order_by().values_list(count) for rows in (self.predictions, listed))
        counts = [n for (n,) in whole.union(part, all=True)] or [0]
        return max(counts) - min(counts)


class PredictionPages(Pages):
    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        filters = view.filterset_class.base_filters
        asked = {name: request.query_params.get(name, "") for name in filters}
        self.django_paginator_class = cast(Any, partial(Verdicts, asked=asked))
        return super().paginate_queryset(queryset, request, view)


class Predictions(Resource):
    queryset = Prediction.objects.select_related("machine", "pricing")
    pagination_class = PredictionPages
    serializer_class = PredictionSerializer
    filterset_class = by_machine(Prediction, "kind", "verdict", "capture", "alarm")

    def get_object(self) -> Prediction:
        try:
            return super().get_object()
        except Http404:
            if folded := folds.find(int(self.kwargs["pk"])):
                return folded
            raise
