from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from feedback.models import Label, Review
from feedback.reviewing import reviews
from harken.api.base import MachineName, NoteSerializer, Resource, by_machine, names, text
from plant.models import Role


class NewReviewSerializer(serializers.Serializer):
    decision = serializers.ChoiceField(Review.Decision.choices)
    faults = names()
    cause = serializers.ChoiceField(Review.Cause.choices, default="", allow_blank=True)
    reason = text()
    seen_through = serializers.IntegerField(required=False)
    start = serializers.DateTimeField(required=False)
    end = serializers.DateTimeField(required=False)
    photos = serializers.ListField(
        child=serializers.IntegerField(),
        required=False,
        help_text="Capture ids of the flagged photos it covers; by default, the one shown.",
    )


class ReviewSerializer(serializers.ModelSerializer):
    machine = MachineName(source="alarm.machine", read_only=True)
    author = serializers.CharField()
    decided_by = serializers.CharField(allow_null=True)

    class Meta:
        model = Review
        fields = [
            *("id", "alarm", "machine", "state", "decision", "faults", "cause", "reason"),
            *("author", "created_at", "decided_by", "decided_at", "note", "start", "end"),
            *("kind", "photos"),
        ]


class Reviews(Resource):
    queryset = Review.objects.select_related("alarm__machine", "author", "decided_by")
    serializer_class = ReviewSerializer
    filterset_class = by_machine(Review, "state", "alarm", path="alarm__machine")
    writer = Role.SUPERVISOR

    @extend_schema(request=NoteSerializer)
    @action(["POST"], detail=True)
    def approve(self, request: Request, pk: str) -> Response:
        """Approve someone else's override, which makes it a label."""
        return self.act(reviews.approve, NoteSerializer)

    @extend_schema(request=NoteSerializer)
    @action(["POST"], detail=True, url_path="return")
    def send_back(self, request: Request, pk: str) -> Response:
        """Return an override, with a note."""
        return self.act(reviews.send_back, NoteSerializer)

    @extend_schema(request=NoteSerializer)
    @action(["POST"], detail=True)
    def withdraw(self, request: Request, pk: str) -> Response:
        """Withdraw an accepted review and its label, with a note."""
        return self.act(reviews.withdraw, NoteSerializer)

    @extend_schema(request=NoteSerializer)
    @action(["POST"], detail=True, url_path="take-back", writer=Role.OPERATOR)
    def take_back(self, request: Request, pk: str) -> Response:
        """Take back your own override until it is decided, or another answer within 10 minutes."""
        return self.act(reviews.take_back, NoteSerializer)

    @extend_schema(request=NoteSerializer)
    @action(["POST"], detail=True)
    def reinstate(self, request: Request, pk: str) -> Response:
        """Keep a review that the alarm's closing cause has suspended."""
        return self.act(reviews.reinstate, NoteSerializer)


class LabelSerializer(serializers.ModelSerializer):
    machine = MachineName(read_only=True)
    faults = serializers.ListSerializer[str](child=serializers.CharField())
    author = serializers.CharField(allow_null=True)

    class Meta:
        model = Label
        fields = [
            *("id", "machine", "kind", "statement", "faults", "start", "end"),
            *("source", "review", "author", "created_at"),
        ]


class Labels(Resource):
    queryset = (
        Label.objects.accepted().select_related("machine", "author").prefetch_related("faults")
    )
    serializer_class = LabelSerializer
    filterset_class = by_machine(Label, "source", "statement")
