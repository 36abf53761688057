from datetime import UTC
from pathlib import Path

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from harken.api.base import MachineName, Resource, by_machine, parsed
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
