from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from django.db.models import Exists, OuterRef
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from detection.models import Deployment, ModelVersion
from feedback import exporting, lineage, promotion, reviews, runs, schedules, version_imports
from feedback.models import Label, LossCurve, Schedule, TrainingRun
from harken import downloads
from harken.api.access import caller
from harken.api.base import MachineFilter, MachineName, Resource, by_machine, parsed
from harken.api.datasets import ZIP
from harken.api.reviews import LabelSerializer
from plant.models import KINDS, Role


class NewRunSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(KINDS)
    machines = MachineName(many=True, required=False)
    seed = serializers.IntegerField(default=0, min_value=0, max_value=runs.MAX_SEED)


class RunSerializer(serializers.ModelSerializer):
    machines = MachineName(many=True, read_only=True)
    model_version = serializers.IntegerField(source="version_id", allow_null=True)
    started_by = serializers.CharField(allow_null=True)
    why = serializers.CharField()

    class Meta:
        model = TrainingRun
        fields = [
            *("id", "kind", "machines", "first_baseline", "status", "progress", "message"),
            *("seed", "model_version", "gate", "comparison", "created_at", "finished_at"),
            *("cause", "why", "started_by", "cancelled", "peak_bytes"),
        ]


class CurveSerializer(serializers.ModelSerializer):
    class Meta:
        model = LossCurve
        fields = ["name", "points"]


class ScheduleSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(KINDS)
    day = serializers.ChoiceField(Schedule.Day.choices, default=Schedule.Day.NEVER)
    hour = serializers.IntegerField(default=Schedule().hour, min_value=0, max_value=23)
    after_labels = serializers.IntegerField(
        default=None, allow_null=True, min_value=1, max_value=schedules.MOST_LABELS
    )
    due_at = serializers.DateTimeField(read_only=True)
    paused = serializers.SerializerMethodField()

    def get_paused(self, schedule: Schedule) -> bool:
        return schedules.is_paused(schedule)


class Runs(Resource):
    queryset = TrainingRun.objects.select_related("started_by", "rebaseline").prefetch_related(
        "machines"
    )
    serializer_class = RunSerializer
    filterset_class = by_machine(TrainingRun, "status", path="machines")
    writer = Role.ADMIN

    @extend_schema(request=NewRunSerializer, responses={202: RunSerializer})
    def create(self, request: Request) -> Response:
        """Train a candidate on the accepted labels of some machines, or of all."""
        run = runs.start(**parsed(request, NewRunSerializer), by=caller(request))
        return Response(RunSerializer(run).data, status=202)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        """End a run that is queued or running. It is then `failed`, and `cancelled`."""
        return self.act(runs.cancel)

    @extend_schema(responses=CurveSerializer(many=True), filters=False)
    @action(["GET"], detail=True)
    def losses(self, request: Request, pk: str) -> Response:
        """Each network's points: the step, the training loss, and the validation loss or null."""
        curves = self.paginate_queryset(self.get_object().curves.all())
        return self.get_paginated_response(CurveSerializer(curves, many=True).data)

    @extend_schema(methods=["GET"], responses=ScheduleSerializer(many=True), filters=False)
    @action(["GET", "POST"], detail=False, serializer_class=ScheduleSerializer)
    def schedules(self, request: Request) -> Response:
        """When each kind retrains by itself. What a POST leaves out is turned off."""
        if request.method == "POST":
            saved = schedules.change(**parsed(request, ScheduleSerializer), by=caller(request))
            return Response(ScheduleSerializer(saved).data)
        listed = self.paginate_queryset(schedules.listed())
        return self.get_paginated_response(ScheduleSerializer(listed, many=True).data)


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(default="", allow_blank=True, max_length=reviews.MAX_TEXT)


class VersionSerializer(serializers.ModelSerializer):
    machines = MachineName(many=True, read_only=True)
    live = serializers.BooleanField()
    training_run = serializers.IntegerField(source="run.id")
    gate = serializers.CharField(source="run.gate")
    imported = serializers.BooleanField(source="run.imported")
    dataset = serializers.CharField(source="run.dataset_hash")
    withdrawn_labels = serializers.SerializerMethodField()

    class Meta:
        model = ModelVersion
        fields = [
            *("id", "kind", "live", "machines", "faults", "miss_cost", "notes"),
            *("training_run", "gate", "created_at", "imported", "dataset", "withdrawn_labels"),
        ]

    def get_withdrawn_labels(self, version: ModelVersion) -> int:
        return self._withdrawn[version.run.id]

    @cached_property
    def _withdrawn(self) -> Mapping[int, int]:
        """In one query for a whole page."""
        shown: Any = self.parent.instance if self.parent else [self.instance]
        return lineage.withdrawn_counts(version.run for version in shown)


class NewVersionSerializer(serializers.Serializer):
    file = serializers.FileField()
    machine = MachineName(required=False)


class UseSerializer(serializers.Serializer):
    use = serializers.ChoiceField(lineage.Use.choices, default=lineage.Use.LEARNED)


class UsedLabelSerializer(LabelSerializer):
    alarm = serializers.IntegerField(source="review.alarm_id", allow_null=True)
    captures = serializers.SerializerMethodField()
    approved_by = serializers.SerializerMethodField()

    class Meta(LabelSerializer.Meta):
        fields = [*LabelSerializer.Meta.fields, "approved_by", "withdrawn_at", "alarm", "captures"]

    def get_captures(self, label: Label) -> list[int]:
        return sorted({each.capture_id for each in label.excerpts.all() if each.capture_id})

    def get_approved_by(self, label: Label) -> str | None:
        return self.context["approvers"].get(label.id)


class Versions(Resource):
    queryset = (
        ModelVersion.objects.select_related("run")
        .prefetch_related("machines")
        .annotate(live=Exists(Deployment.objects.filter(version=OuterRef("id"))))
    )
    serializer_class = VersionSerializer
    filterset_class = by_machine(ModelVersion, path="machines")
    writer = Role.ADMIN

    @extend_schema(request=ReasonSerializer)
    @action(["POST"], detail=True)
    def promote(self, request: Request, pk: str) -> Response:
        """Make the version live. One that has not passed the gate needs a reason."""
        promotion.promote(
            self.get_object(), by=caller(request), **parsed(request, ReasonSerializer)
        )
        return self.retrieve(request)

    @extend_schema(
        request={"multipart/form-data": NewVersionSerializer}, responses={202: RunSerializer}
    )
    def create(self, request: Request) -> Response:
        """Import a zipped model. The answer is the run that checks it and makes it a candidate."""
        body = parsed(request, NewVersionSerializer)
        file, machine = Path(body["file"].temporary_file_path()), body.get("machine")
        run = version_imports.begin(file, body["file"].name, machine, by=caller(request))
        return Response(RunSerializer(run).data, status=202)

    @extend_schema(parameters=[UseSerializer], responses=UsedLabelSerializer(many=True))
    @action(["GET"], detail=True)
    def labels(self, request: Request, pk: str) -> Response:
        """Those that it learned from, that were held out, or that have been withdrawn since."""
        (query := UseSerializer(data=request.query_params)).is_valid(raise_exception=True)
        run = get_object_or_404(TrainingRun, version=pk)
        used = lineage.labels(run, query.validated_data["use"])
        chosen = MachineFilter("machine").filter(used, request.query_params.get("machine", ""))
        ids = self.paginate_queryset(chosen.values_list("id", flat=True)) or []
        shown = Label.objects.filter(id__in=ids)
        rows = shown.select_related("machine", "author", "review").prefetch_related(
            "faults", "excerpts"
        )
        context = {"approvers": lineage.approvers(shown)}
        return self.get_paginated_response(
            UsedLabelSerializer(rows, many=True, context=context).data
        )

    @extend_schema(responses=ZIP)
    @action(["GET"], detail=True)
    def export(self, request: Request, pk: str) -> Any:
        """Its folder, zipped, for `harken predict`. For admins."""
        entries = exporting.version(self.get_object(), by=caller(request))
        return downloads.zipped(f"version-{pk}", entries)

    @extend_schema(responses=ZIP)
    @action(["GET"], detail=True)
    def dataset(self, request: Request, pk: str) -> Any:
        """What it learned from, as a zipped folder of examples. For admins."""
        entries = exporting.learned(self.get_object(), by=caller(request))
        return downloads.zipped(f"version-{pk}-labels", entries)
