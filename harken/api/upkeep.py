from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from detection import maintenance
from feedback.reviewing.reviews import MAX_TEXT
from harken.api.access import caller
from harken.api.base import MachineName, Resource, by_machine, parsed
from plant import repairs
from plant.models import Maintenance, Repair


class WindowSerializer(serializers.ModelSerializer):
    machine = MachineName()
    by = serializers.CharField(read_only=True)

    class Meta:
        model = Maintenance
        fields = ["id", "machine", "reason", "start", "end", "state", "by"]
        read_only_fields = ["state"]
        extra_kwargs = {"start": {"required": False}, "reason": {"max_length": MAX_TEXT}}


class Windows(Resource):
    queryset = Maintenance.objects.select_related("machine", "by").reverse()
    serializer_class = WindowSerializer
    filterset_class = by_machine(Maintenance, "state")

    def create(self, request: Request) -> Response:
        """Set a maintenance window, in which the machine raises no alarm."""
        window = maintenance.plan(by=caller(request), **parsed(request, WindowSerializer))
        return Response(WindowSerializer(window).data, status=201)

    @extend_schema(request=None, responses={204: None})
    @action(["POST"], detail=True)
    def end(self, request: Request, pk: str) -> Response:
        """End the window now, or call it off if it has not begun."""
        maintenance.end(self.get_object(), by=caller(request))
        return Response(status=204)


class RepairSerializer(serializers.ModelSerializer):
    machine = MachineName()
    by = serializers.CharField(read_only=True)

    class Meta:
        model = Repair
        fields = ["id", "machine", "note", "at", "by"]
        extra_kwargs = {"at": {"required": False}, "note": {"max_length": MAX_TEXT}}


class Repairs(Resource):
    queryset = Repair.objects.select_related("machine", "by")
    serializer_class = RepairSerializer
    filterset_class = by_machine(Repair)

    def create(self, request: Request) -> Response:
        """Log a repair."""
        repair = repairs.log(by=caller(request), **parsed(request, RepairSerializer))
        return Response(RepairSerializer(repair).data, status=201)
