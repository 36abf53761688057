from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from feedback.models import LossCurve, Schedule, TrainingRun
from feedback.versions import runs, schedules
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
