"""What an edge agent calls. It holds a device key for its machine, or an admin's token."""

import math
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, views
from rest_framework.request import Request
from rest_framework.response import Response

from detection import agents
from detection.models import Agent
from harken.api.base import MachineName, names, parsed, queried
from ml_core.errors import Refusal
from ml_core.results import Prediction, Verdict
from ml_core.sound.reading import CLIP_SECONDS
from plant.models import Role

MOST_VERDICTS = 200
MOST_SCORE = 200  # each step is a doubling


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if not math.isfinite(number := super().to_internal_value(data)):
            self.fail("invalid")
        return number


class ClipSerializer(serializers.Serializer):
    id = serializers.RegexField(r"^[0-9a-f]{32}\Z", help_text="The same id again is a repeat.")
    name = serializers.CharField(max_length=255)
    recorded_s = Number(help_text="Its start, in seconds since 1970 by the agent's clock.")
    duration_s = Number(min_value=0, max_value=CLIP_SECONDS)


class VerdictSerializer(ClipSerializer):
    version = serializers.IntegerField()
    pricing = serializers.IntegerField()
    verdict = serializers.ChoiceField(list(Verdict))
    score = Number(min_value=0, max_value=MOST_SCORE, required=False)
    threshold = Number(required=False)
    faults = names()
    chances = serializers.DictField(child=Number(min_value=0, max_value=1), default=dict)
    clear = serializers.BooleanField(default=False)
    disturbance = serializers.BooleanField(default=False)
    problem = serializers.CharField(max_length=200, default="")


class ReportSerializer(serializers.ModelSerializer):
    machine = MachineName()
    known_as = serializers.IntegerField(default=None, allow_null=True)
    clock_s = Number(min_value=-1e11, max_value=1e11)
    version = serializers.IntegerField(default=None, allow_null=True)
    verdicts = serializers.ListField(
        child=serializers.DictField(), default=list, max_length=MOST_VERDICTS
    )

    class Meta:
        model = Agent
        exclude = ["id", "seen_at", "missed", "clock_error_s"]


class SoundSerializer(ClipSerializer):
    machine = MachineName()
    file = serializers.FileField(allow_empty_file=True)


class WantedSerializer(serializers.Serializer):
    machine = MachineName()
    sha256 = serializers.CharField(max_length=64)


class AgentView(views.APIView):
    reader = writer = Role.ADMIN


class Reports(AgentView):
    @extend_schema(request=ReportSerializer, responses={200: OpenApiTypes.OBJECT})
    def post(self, request: Request) -> Response:
        """An agent's standing and verdicts. Each is stored, or else named in `refused`."""
        body = parsed(request, ReportSerializer)
        verdicts, refused = body.pop("verdicts"), {}
        agent = agents.check_in(**body)
        for each in verdicts:
            try:
                _take(agent, each)
            except (Refusal, serializers.ValidationError) as refusal:
                refused[ascii(each.get("id")).strip("'")] = str(refusal)
        answer = {"assignment": agents.assignment(agent), "clock_error_s": agent.clock_error_s}
        return Response({**answer, "refused": refused})


class Sounds(AgentView):
    @extend_schema(
        request={"multipart/form-data": SoundSerializer}, responses={200: OpenApiTypes.OBJECT}
    )
    def post(self, request: Request) -> Response:
        """A clip's sound. It is stored, unless `refused` says why it never will be."""
        body = parsed(request, SoundSerializer)
        agent = get_object_or_404(Agent, machine=body["machine"])
        try:
            agents.take_sound(agent, _clip(body), Path(body["file"].temporary_file_path()))
        except Refusal as refusal:
            return Response({"refused": str(refusal)})
        return Response({"refused": ""})


class Models(AgentView):
    @extend_schema(parameters=[WantedSerializer], responses={200: OpenApiTypes.BINARY})
    def get(self, request: Request) -> HttpResponse:
        """The machine's share of a version, by the hash that its assignment names."""
        wanted = queried(request, WantedSerializer)
        export = wanted["machine"].exports.filter(sha256=wanted["sha256"]).first()
        if not export or not export.ready:
            raise Http404
        return HttpResponse(export.path.read_bytes(), content_type="application/octet-stream")


def _take(agent: Agent, sent: dict[str, Any]) -> None:
    said = VerdictSerializer().run_validation(sent)
    clip, by = _clip(said), {name: said.pop(name) for name in ("version", "pricing")}
    window = Prediction(0, clip.duration_s, **said | {"faults": tuple(said["faults"])})
    agents.take_verdict(agent, clip, window, **by)


def _clip(body: dict[str, Any]) -> agents.Clip:
    """Takes the clip's own fields out of the body."""
    return agents.Clip(**{field.name: body.pop(field.name) for field in fields(agents.Clip)})


urlpatterns = [
    path("agent/reports/", Reports.as_view(), name="agent-report"),
    path("agent/sounds/", Sounds.as_view(), name="agent-sound"),
    path("agent/model/", Models.as_view(), name="agent-model"),
]
