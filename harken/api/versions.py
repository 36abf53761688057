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

from detection import shadows
from detection.models import Deployment, Disagreement, ModelVersion, Shadow
from feedback.models import Label, TrainingRun
from feedback.versions import exporting, lineage, promotion, version_imports
from harken import downloads
from harken.api.access import caller
from harken.api.base import (
    MachineFilter,
    MachineName,
    Resource,
    by_machine,
    parsed,
    queried,
    text,
)
from harken.api.datasets import ZIP
from harken.api.reviews import LabelSerializer
from harken.api.runs import RunSerializer
from plant.models import Role


class ReasonSerializer(serializers.Serializer):
    reason = text()


class WhereSerializer(serializers.Serializer):
    machines = MachineName(many=True, required=False)


class DisagreementSerializer(serializers.ModelSerializer):
    machine = serializers.CharField(source="shadow.machine.name")
    start = serializers.DateTimeField(source="first.start")
    prediction = serializers.IntegerField(source="first_id")

    class Meta:
        model = Disagreement
        fields = ["machine", "start", "end", "windows", "prediction", "way", "live", "candidate"]


class VersionSerializer(serializers.ModelSerializer):
    machines = MachineName(many=True, read_only=True)
    live = serializers.BooleanField()
    in_shadow = serializers.BooleanField()
    training_run = serializers.IntegerField(source="run.id")
    gate = serializers.CharField(source="run.gate")
    imported = serializers.BooleanField(source="run.imported")
    dataset = serializers.CharField(source="run.dataset_hash")
    withdrawn_labels = serializers.SerializerMethodField()

    class Meta:
        model = ModelVersion
        fields = [
            *("id", "kind", "live", "in_shadow", "machines", "faults", "miss_cost", "notes"),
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
        .annotate(in_shadow=Exists(Shadow.objects.filter(version=OuterRef("id"), ended_at=None)))
    )
    serializer_class = VersionSerializer
    filterset_class = by_machine(ModelVersion, path="machines")
    writer = Role.ADMIN

    @extend_schema(request=ReasonSerializer)
    @action(["POST"], detail=True)
    def promote(self, request: Request, pk: str) -> Response:
        """Make the version live. One that has not passed the gate needs a reason."""
        return self.act(promotion.promote, ReasonSerializer)

    @extend_schema(request=WhereSerializer)
    @action(["POST"], detail=True, url_path="roll-back")
    def roll_back(self, request: Request, pk: str) -> Response:
        """Put back what it replaced: on some machines, or wherever it is live."""
        return self.act(promotion.roll_back, WhereSerializer)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def shadow(self, request: Request, pk: str) -> Response:
        """Have it judge live data beside the live version, and raise nothing."""
        return self.act(shadows.start)

    @extend_schema(request=None)
    @action(["POST"], detail=True, url_path="end-shadow")
    def end_shadow(self, request: Request, pk: str) -> Response:
        return self.act(shadows.stop)

    @extend_schema(responses=DisagreementSerializer(many=True))
    @action(["GET"], detail=True)
    def disagreements(self, request: Request, pk: str) -> Response:
        """The stretches on which it differed, in shadow, from the live version."""
        found = Disagreement.objects.filter(shadow__version=get_object_or_404(ModelVersion, id=pk))
        name = request.query_params.get("machine", "")
        rows = MachineFilter("shadow__machine").filter(found, name)
        shown = self.paginate_queryset(rows.select_related("shadow__machine", "first"))
        return self.get_paginated_response(DisagreementSerializer(shown, many=True).data)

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
        use = queried(request, UseSerializer)["use"]
        run = get_object_or_404(TrainingRun, version=pk)
        used = lineage.labels(run, use)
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
