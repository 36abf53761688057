"""Labelled data, in and out as zipped folders of examples."""

from pathlib import Path
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from feedback.imports import dataset_imports
from feedback.models import DatasetImport
from feedback.versions import exporting
from harken import downloads
from harken.api.access import caller
from harken.api.base import MachineName, Resource, by_machine, parsed, queried
from plant.models import KINDS, Role

ZIP = {(200, "application/zip"): bytes}


class DatasetSerializer(serializers.ModelSerializer):
    machines = MachineName(many=True, read_only=True)

    class Meta:
        model = DatasetImport
        fields = ["id", "name", "status", "message", "machines", "created_at"]


class NewDatasetSerializer(serializers.Serializer):
    file = serializers.FileField()
    machine = serializers.CharField(default="", allow_blank=True, max_length=100)


class ExportSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(KINDS)
    machine = MachineName(many=True, required=False)


class Datasets(Resource):
    queryset = DatasetImport.objects.prefetch_related("machines")
    serializer_class = DatasetSerializer
    filterset_class = by_machine(DatasetImport, "status", path="machines")
    writer = Role.ADMIN

    @extend_schema(
        request={"multipart/form-data": NewDatasetSerializer}, responses={202: DatasetSerializer}
    )
    def create(self, request: Request) -> Response:
        """Import a zipped folder of examples."""
        body = parsed(request, NewDatasetSerializer)
        file = Path(body["file"].temporary_file_path())
        upload = dataset_imports.begin(file, body["file"].name, body["machine"], by=caller(request))
        return Response(DatasetSerializer(upload).data, status=202)

    @extend_schema(parameters=[ExportSerializer], responses=ZIP)
    @action(["GET"], detail=False)
    def export(self, request: Request) -> Any:
        """The accepted labels of one kind, with their data. For admins."""
        query = queried(request, ExportSerializer)
        kind, machines = query["kind"], query.get("machine", [])
        entries = exporting.labels(kind, machines, by=caller(request))
        return downloads.zipped(f"{kind}-labels", entries)
