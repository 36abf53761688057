from dataclasses import replace
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from harken.api.access import caller
from harken.api.base import MachineName, Resource, by_machine, parsed
from ml_core.examples import canonical
from ml_core.tables import MAX_CHANNELS
from ml_core.tables.blocks import too_wide
from ml_core.tables.records import from_records
from plant import channels, readings
from plant.models import Channel, Role


class Rows(serializers.ListField):
    """Checked by the table reader, which is many times faster than a field for each cell."""

    child = serializers.DictField()

    def run_child_validation(self, data: Any) -> list[Any]:
        return data


class Units(serializers.DictField):
    child = serializers.CharField(allow_blank=True)

    def run_child_validation(self, data: Any) -> dict[str, Any]:
        if len(data) > MAX_CHANNELS:
            raise too_wide()
        return super().run_child_validation(data)


class NewReadingsSerializer(serializers.Serializer):
    machine = MachineName()
    rows = Rows(help_text="Each has `time`, and a value for any of the channels.")
    units = Units(default=dict)
    timezone = serializers.CharField(default="UTC", help_text="Of times that name no zone.")


class ReceiptSerializer(serializers.Serializer):
    rows = serializers.IntegerField()
    channels = serializers.IntegerField()


class Readings(viewsets.ViewSet):
    @extend_schema(request=NewReadingsSerializer, responses={202: ReceiptSerializer})
    def create(self, request: Request) -> Response:
        """Send readings to be stored and scored. Late and repeated ones are harmless."""
        body = parsed(request, NewReadingsSerializer)
        table = from_records(body["rows"], body["timezone"])
        given = {canonical(name): unit for name, unit in body["units"].items()}
        units = {n: given.get(canonical(n)) or table.units.get(n, "") for n in table.channels}
        readings.receive(body["machine"], replace(table, units=units))
        return Response({"rows": len(table), "channels": len(table.channels)}, status=202)


class ChannelSerializer(serializers.ModelSerializer):
    machine = MachineName(read_only=True)

    class Meta:
        model = Channel
        fields = ["id", "machine", "name", *channels.SETTINGS]
        read_only_fields = ["name"]


class Channels(Resource):
    queryset = Channel.objects.select_related("machine")
    serializer_class = ChannelSerializer
    filterset_class = by_machine(Channel, "name")
    writer = Role.ADMIN

    def partial_update(self, request: Request, pk: str) -> Response:
        """Set its unit or its fixed limits, or mark it as context."""
        settings = parsed(request, ChannelSerializer, partial=True)
        channels.describe(self.get_object(), by=caller(request), **settings)
        return self.retrieve(request)
