from django.db.models import Exists, OuterRef
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from detection.models import Deployment, ModelVersion
from feedback import promotion, reviews, runs
from feedback.models import TrainingRun
from harken.api.access import caller
from harken.api.base import MachineName, Resource, by_machine, parsed
from plant.models import KINDS, Role


class NewRunSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(KINDS)
    machines = MachineName(many=True, required=False)
    seed = serializers.IntegerField(default=0, min_value=0, max_value=runs.MAX_SEED)


class RunSerializer(serializers.ModelSerializer):
    machines = MachineName(many=True, read_only=True)
    model_version = serializers.IntegerField(source="version_id", allow_null=True)

    class Meta:
        model = TrainingRun
        fields = [
            *("id", "kind", "machines", "first_baseline", "status", "progress", "message"),
            *("seed", "model_version", "gate", "comparison", "created_at", "finished_at"),
        ]


class Runs(Resource):
    queryset = TrainingRun.objects.prefetch_related("machines")
    serializer_class = RunSerializer
    filterset_class = by_machine(TrainingRun, "status", path="machines")
    writer = Role.ADMIN

    @extend_schema(request=NewRunSerializer, responses={202: RunSerializer})
    def create(self, request: Request) -> Response:
        """Train a candidate on the accepted labels of some machines, or of all."""
        run = runs.start(**parsed(request, NewRunSerializer), by=caller(request))
        return Response(RunSerializer(run).data, status=202)


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(default="", allow_blank=True, max_length=reviews.MAX_TEXT)


class VersionSerializer(serializers.ModelSerializer):
    machines = MachineName(many=True, read_only=True)
    live = serializers.BooleanField()
    training_run = serializers.IntegerField(source="run.id")
    gate = serializers.CharField(source="run.gate")

    class Meta:
        model = ModelVersion
        fields = [
            *("id", "kind", "live", "machines", "faults", "miss_cost", "notes"),
            *("training_run", "gate", "created_at"),
        ]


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
