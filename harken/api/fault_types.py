from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from feedback.labelling import fault_types
from harken.api.access import caller
from harken.api.base import Named, Resource, by_machine, parsed
from plant import faults
from plant.models import FaultType, Role


class FaultTypeSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="fault.id")
    name = serializers.CharField(source="fault.name")
    former_names = serializers.ListField(child=serializers.CharField())
    episodes = serializers.IntegerField()
    too_few = serializers.BooleanField()
    machines = serializers.ListField(child=serializers.CharField())
    live = serializers.BooleanField()


class RenamingSerializer(serializers.Serializer):
    name = serializers.CharField()


class MergingSerializer(serializers.Serializer):
    into = Named(slug_field="name", queryset=faults.in_use())


class FaultTypes(Resource):
    queryset = faults.in_use().distinct()
    serializer_class = FaultTypeSerializer
    filterset_class = by_machine(FaultType, path="labels__machine")
    writer = Role.SUPERVISOR

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return fault_types.standings(super().paginate_queryset(queryset) or [])

    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return _shown(self.get_object())

    @extend_schema(request=RenamingSerializer)
    @action(["POST"], detail=True)
    def rename(self, request: Request, pk: str) -> Response:
        """Rename it everywhere. The former name still leads to it."""
        fault = self.get_object()
        fault_types.rename(fault, parsed(request, RenamingSerializer)["name"], by=caller(request))
        return _shown(fault)

    @extend_schema(request=MergingSerializer)
    @action(["POST"], detail=True)
    def merge(self, request: Request, pk: str) -> Response:
        """Merge it into another, which is returned."""
        into = parsed(request, MergingSerializer)["into"]
        fault_types.merge(self.get_object(), into, by=caller(request))
        return _shown(into)


def _shown(fault: FaultType) -> Response:
    return Response(FaultTypeSerializer(fault_types.standings([fault])[0]).data)
