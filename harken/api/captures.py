from datetime import UTC
from pathlib import Path
from typing import Any, cast

from django.core.paginator import Paginator
from django.db.models import Exists, Func, IntegerField, OuterRef, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from detection.folds import Unfolded
from detection.models import Prediction
from harken.api.base import MachineName, Resource, by_machine, parsed
from harken.api.paging import Pages
from ml_core.photos.reading import TooLarge
from plant import captures
from plant.models import Capture


class CaptureSerializer(serializers.ModelSerializer):
    machine = MachineName(read_only=True)
    verdict = serializers.SerializerMethodField()

    class Meta:
        model = Capture
        fields = [
            *("id", "machine", "kind", "name", "source", "recorded_at", "duration_s"),
            *("status", "verdict", "faults", "score", "error", "has_file"),
        ]

    def get_verdict(self, capture: Capture) -> str | None:
        return capture.verdict or None


class NewCaptureSerializer(serializers.Serializer):
    machine = MachineName()
    file = serializers.FileField(allow_empty_file=True)
    recorded_at = serializers.DateTimeField(required=False, allow_null=True, default_timezone=UTC)


class Captures(Resource):
    queryset = Capture.objects.select_related("machine")
    serializer_class = CaptureSerializer
    filterset_class = by_machine(Capture, "status")

    @extend_schema(
        request={"multipart/form-data": NewCaptureSerializer}, responses={202: CaptureSerializer}
    )
    def create(self, request: Request) -> Response:
        """Send a clip or a photo to be scored. The same again gives the same id."""
        body = parsed(request, NewCaptureSerializer)
        try:
            capture = captures.receive(
                body["machine"],
                Path(body["file"].temporary_file_path()),
                name=body["file"].name,
                recorded_at=body.get("recorded_at"),
            )
        except TooLarge as refusal:
            return Response({"detail": str(refusal)}, status=413)
        return Response(CaptureSerializer(capture).data, status=202)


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


class WithoutExamples(Paginator):
    """Imported examples have no place in time. Subtracting them spares a join on every row."""

    def __init__(self, predictions: QuerySet[Prediction], per_page: int) -> None:
        examples = Capture.objects.filter(source=Capture.Source.EXAMPLE)
        self.rows = predictions.exclude(capture__in=examples)
        super().__init__(self.rows, per_page)
        theirs = Prediction.objects.filter(capture__in=examples)
        listed = theirs.filter(Exists(predictions.filter(id=OuterRef("id"))))
        # In one query, since examples that are scored between two would make the count negative.
        count = Func(template="COUNT(*)", output_field=IntegerField())
        whole, part = (rows.order_by().values_list(count) for rows in (predictions, listed))
        counts = [n for (n,) in whole.union(part, all=True)] or [0]
        self.count = max(counts) - min(counts)


class WithFolded(WithoutExamples):
    def __init__(self, predictions: QuerySet[Prediction], per_page: int) -> None:
        super().__init__(predictions, per_page)
        self.object_list = cast(Any, Unfolded(self.rows))
        self.count += Unfolded(predictions).count_folded()


class PredictionPages(Pages):
    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        one_clip = request.query_params.get("capture")  # whose row may hold others' verdicts
        self.django_paginator_class = WithoutExamples if one_clip else WithFolded
        return super().paginate_queryset(queryset, request, view)


class Predictions(Resource):
    queryset = Prediction.objects.select_related("machine", "pricing")
    pagination_class = PredictionPages
    serializer_class = PredictionSerializer
    filterset_class = by_machine(Prediction, "kind", "verdict", "capture", "alarm")
