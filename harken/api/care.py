from typing import Any

from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from feedback.baselines import rebaselining
from feedback.models import Miss, Rebaseline, SpotCheck
from feedback.reviewing import hindsight, misses, spot_checks
from feedback.reviewing.reviews import MAX_TEXT
from harken.api.access import caller
from harken.api.base import MachineName, NoteSerializer, Resource, by_machine, names, parsed, text
from plant.models import KINDS, Capture, Role


class MissSerializer(serializers.ModelSerializer):
    machine = MachineName()
    author = serializers.CharField(read_only=True)
    faults = names()
    kinds = serializers.MultipleChoiceField(choices=KINDS, write_only=True, required=False)
    photos = serializers.PrimaryKeyRelatedField(
        queryset=Capture.objects.all(), many=True, write_only=True, required=False
    )

    class Meta:
        model = Miss
        fields = [
            *("id", "machine", "start", "end", "faults", "note", "kinds", "photos"),
            *("author", "created_at", "withdrawn_at"),
        ]
        read_only_fields = ["withdrawn_at"]
        extra_kwargs = {"note": {"max_length": MAX_TEXT}}


class ExplainedMissSerializer(MissSerializer):
    why = serializers.SerializerMethodField()

    class Meta(MissSerializer.Meta):
        fields = [*MissSerializer.Meta.fields, "why"]

    def get_why(self, miss: Miss) -> list[str]:
        return hindsight.why(miss)


class Misses(Resource):
    queryset = Miss.objects.select_related("machine", "author")
    filterset_class = by_machine(Miss)

    def get_serializer_class(self) -> type[MissSerializer]:
        return MissSerializer if self.action == "list" else ExplainedMissSerializer

    def create(self, request: Request) -> Response:
        """Report a fault that raised no alarm, which labels the data of that time."""
        miss = misses.report(by=caller(request), **parsed(request, MissSerializer))
        return Response(ExplainedMissSerializer(miss).data, status=201)

    @extend_schema(request=None)
    @action(["POST"], detail=True, url_path="take-back")
    def take_back(self, request: Request, pk: str) -> Response:
        """Take a report back, as its author or a supervisor."""
        return self.act(misses.take_back)


class SpotAnswerSerializer(serializers.Serializer):
    answer = serializers.ChoiceField(SpotCheck.Answer.choices)
    faults = names()
    reason = text()


class SpotCheckSerializer(serializers.ModelSerializer):
    machine = MachineName(read_only=True)
    author = serializers.CharField(allow_null=True)
    decided_by = serializers.CharField(allow_null=True)

    class Meta:
        model = SpotCheck
        fields = [
            *("id", "machine", "prediction", "created_at", "state", "answer", "faults"),
            *("reason", "author", "answered_at", "decided_by", "note", "why", "since"),
        ]


class SpotChecks(Resource):
    queryset = SpotCheck.objects.select_related("machine", "author", "decided_by")
    serializer_class = SpotCheckSerializer
    filterset_class = by_machine(SpotCheck, "state")
    writer = Role.OPERATOR

    def get_queryset(self) -> QuerySet[SpotCheck]:
        """Unanswered questions have a list of their own."""
        checks = super().get_queryset()
        unasked = ~Q(why="") & Q(state=SpotCheck.State.OPEN)
        return checks.exclude(unasked) if self.action == "list" else checks

    @extend_schema(request=SpotAnswerSerializer)
    @action(["POST"], detail=True)
    def answer(self, request: Request, pk: str) -> Response:
        """Answer a spot check, or a question of the teach queue."""
        return self.act(spot_checks.answer, SpotAnswerSerializer)

    @extend_schema(request=NoteSerializer)
    @action(["POST"], detail=True, writer=Role.SUPERVISOR)
    def approve(self, request: Request, pk: str) -> Response:
        """Approve someone else's answer that it was no fault."""
        return self.act(spot_checks.approve, NoteSerializer)

    @extend_schema(request=NoteSerializer)
    @action(["POST"], detail=True, url_path="return", writer=Role.SUPERVISOR)
    def send_back(self, request: Request, pk: str) -> Response:
        """Return that answer, with a note."""
        return self.act(spot_checks.send_back, NoteSerializer)

    @extend_schema(request=None)
    @action(["POST"], detail=True, url_path="take-back")
    def take_back(self, request: Request, pk: str) -> Response:
        """Take an answer back, as its author or a supervisor."""
        return self.act(spot_checks.take_back)


class RebaselineSerializer(serializers.ModelSerializer):
    machine = MachineName()
    by = serializers.CharField(read_only=True)
    stage = serializers.CharField(read_only=True)

    class Meta:
        model = Rebaseline
        read_only_fields = ["have", "need", "run", "contrast", "created_at", "decided_at"]
        fields = [
            *("id", "machine", "kind", "reason", "repair", "start", "end", "stage", "by"),
            *read_only_fields,
        ]
        extra_kwargs = {"start": {"required": False}}
        validators: list[Any] = []  # the service says so if one is open already


class Rebaselines(Resource):
    queryset = Rebaseline.objects.select_related("machine", "by", "run")
    serializer_class = RebaselineSerializer
    filterset_class = by_machine(Rebaseline, "state", "kind")
    writer = Role.SUPERVISOR

    def create(self, request: Request) -> Response:
        """Propose a new baseline: after a repair, or with a time struck out or added."""
        proposal = rebaselining.propose(by=caller(request), **parsed(request, RebaselineSerializer))
        return Response(RebaselineSerializer(proposal).data, status=201)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def accept(self, request: Request, pk: str) -> Response:
        """Make it live, once its stage is `ready`."""
        return self.act(rebaselining.accept)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def discard(self, request: Request, pk: str) -> Response:
        """Drop it, which changes nothing."""
        return self.act(rebaselining.discard)

    @extend_schema(request=None)
    @action(["POST"], detail=True, url_path="roll-back")
    def roll_back(self, request: Request, pk: str) -> Response:
        """Put back the baseline that it replaced."""
        return self.act(rebaselining.roll_back)
