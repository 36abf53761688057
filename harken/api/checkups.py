"""Checkups, the labels that they doubt, and the teach queue."""

from django.db.models import F
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from feedback.models import Checkup, Doubt, SpotCheck
from feedback.reviewing import second_looks
from harken.api.base import MachineName, NoteSerializer, Resource, by_machine, names
from plant.models import KINDS, Role


class CheckupSerializer(serializers.ModelSerializer):
    machine = MachineName(source="deployment.machine", read_only=True)
    kind = serializers.CharField(source="deployment.kind")

    class Meta:
        model = Checkup
        fields = ["id", "machine", "kind", "version", "made_at", "advice", "why", "findings"]


class Checkups(Resource):
    """The most pressing first."""

    queryset = Checkup.objects.filter(
        version=F("deployment__version"), deployment__machine__retired_at=None
    ).select_related("deployment__machine")
    serializer_class = CheckupSerializer
    filterset_class = by_machine(
        Checkup,
        "advice",
        path="deployment__machine",
        kind=filters.ChoiceFilter("deployment__kind", choices=KINDS),
    )


class QuestionSerializer(serializers.ModelSerializer):
    machine = MachineName(read_only=True)
    kind = serializers.CharField(source="prediction.kind")
    phrase = serializers.CharField(source="get_why_display")

    class Meta:
        model = SpotCheck
        fields = ["id", "machine", "kind", "prediction", "since", "why", "phrase"]


class Questions(Resource):
    """The teach queue, in order. Each is answered at `spot-checks/ID/answer/`."""

    queryset = SpotCheck.objects.questions().select_related("machine", "prediction")
    serializer_class = QuestionSerializer
    filterset_class = by_machine(SpotCheck)


class CorrectionSerializer(NoteSerializer):
    faults = names()


class DoubtSerializer(serializers.ModelSerializer):
    machine = MachineName(source="label.machine", read_only=True)
    says = serializers.ListField(child=serializers.CharField(), source="label.classes")
    prediction = serializers.IntegerField(source="shown_id", allow_null=True)
    decided_by = serializers.CharField(allow_null=True)

    class Meta:
        model = Doubt
        fields = [
            *("id", "machine", "label", "says", "instead", "strength", "prediction"),
            *("state", "decided_by", "decided_at", "note"),
        ]


class Doubts(Resource):
    queryset = (
        Doubt.objects.exclude(state=Doubt.State.OPEN, label__withdrawn_at__isnull=False)
        .select_related("label__machine", "decided_by")
        .prefetch_related("label__faults")
    )
    serializer_class = DoubtSerializer
    filterset_class = by_machine(Doubt, "state", path="label__machine")
    writer = Role.SUPERVISOR

    @extend_schema(request=NoteSerializer)
    @action(["POST"], detail=True)
    def keep(self, request: Request, pk: str) -> Response:
        """Say that the label is right."""
        return self.act(second_looks.keep, NoteSerializer)

    @extend_schema(request=NoteSerializer)
    @action(["POST"], detail=True)
    def withdraw(self, request: Request, pk: str) -> Response:
        """Withdraw the label."""
        return self.act(second_looks.withdraw, NoteSerializer)

    @extend_schema(request=CorrectionSerializer)
    @action(["POST"], detail=True)
    def correct(self, request: Request, pk: str) -> Response:
        """Supersede the label by one of these faults, or of a fault with no name."""
        return self.act(second_looks.correct, CorrectionSerializer)
