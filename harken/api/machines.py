from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from detection import register, status
from harken.api.access import caller
from harken.api.base import Resource, by_machine, parsed
from plant.models import Machine, Role


class MachineSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="machine.id", read_only=True)
    name = serializers.CharField(source="machine.name", max_length=100)
    type = serializers.CharField(source="machine.type", required=False, allow_blank=True)
    area = serializers.CharField(source="machine.area", required=False, allow_blank=True)
    criticality = serializers.FloatField(source="machine.criticality", required=False)
    simulated = serializers.BooleanField(source="machine.simulated", read_only=True)
    state = serializers.ChoiceField(status.State.choices, read_only=True)
    model_version = serializers.IntegerField(source="version_id", read_only=True, allow_null=True)


class Machines(Resource):
    queryset = Machine.objects.in_service()
    serializer_class = MachineSerializer
    filterset_class = by_machine(Machine, "area", path="id")
    writer = Role.ADMIN

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return status.of(super().paginate_queryset(queryset) or [])

    def get_object(self) -> status.Status:
        return status.of([super().get_object()])[0]

    def create(self, request: Request) -> Response:
        """Add a machine. It is `learning` until its baseline is live."""
        machine = register.add(**parsed(request, MachineSerializer)["machine"], by=caller(request))
        return Response(MachineSerializer(status.of([machine])[0]).data, status=201)

    def partial_update(self, request: Request, pk: str) -> Response:
        """Change its name, type, area or criticality."""
        given = parsed(request, MachineSerializer, partial=True).get("machine", {})
        register.change(self.get_object().machine, by=caller(request), **given)
        return self.retrieve(request)
