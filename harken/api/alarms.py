from typing import Any

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from detection import alarms, comments
from detection.models import Alarm, AlarmQuerySet
from feedback.reviewing import closing, reviews
from harken.api.access import caller
from harken.api.base import (
    MachineName,
    Named,
    NoteSerializer,
    Resource,
    by_machine,
    names,
    parsed,
)
from harken.api.reviews import NewReviewSerializer, ReviewSerializer
from plant.models import User


class AlarmSerializer(serializers.ModelSerializer):
    machine = MachineName(read_only=True)
    state = serializers.ChoiceField(Alarm.State.choices)
    assignee = serializers.CharField(allow_null=True)
    explanation = serializers.SerializerMethodField()

    class Meta:
        model = Alarm
        fields = [
            *("id", "machine", "kind", "state", "verdict", "faults", "problem", "priority"),
            *("trigger", "started_at", "raised_at", "seen_at", "ended_at", "closed_at"),
            *("expected_cost", "assignee", "shelved_until", "cause", "found", "action"),
            "explanation",
        ]

    def get_explanation(self, alarm: Alarm) -> dict[str, Any] | None:
        """Of its latest alert, as on its page; or of its first, until that is ready."""
        ready = (getattr(each, "explanation", None) for each in (alarm.shown, alarm.trigger))
        return next((explanation.record for explanation in ready if explanation), None)


class AssignmentSerializer(serializers.Serializer):
    to = Named("username", queryset=User.objects.filter(is_active=True), allow_null=True)


class ShelvingSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=reviews.MAX_TEXT)
    hours = serializers.FloatField(required=False)


class CommentSerializer(serializers.Serializer):
    text = serializers.CharField(max_length=reviews.MAX_TEXT)


class ClosingSerializer(NoteSerializer):
    cause = serializers.ChoiceField(Alarm.Cause.choices, default="")
    faults = names()
    repaired = serializers.BooleanField(default=False)


class StateFilter(filters.ChoiceFilter):
    def filter(self, alarms: AlarmQuerySet, state: str) -> AlarmQuerySet:
        return alarms.in_state(state) if state else alarms


class Alarms(Resource):
    queryset = Alarm.objects.select_related(
        "machine", "assignee", "trigger__explanation", "shown__explanation"
    ).defer("trigger__explanation__pictures", "shown__explanation__pictures")
    serializer_class = AlarmSerializer
    filterset_class = by_machine(Alarm, "verdict", state=StateFilter(choices=Alarm.State.choices))

    @extend_schema(request=NewReviewSerializer, responses={201: ReviewSerializer})
    @action(["POST"], detail=True, url_path="reviews")
    def review(self, request: Request, pk: str) -> Response:
        """Confirm or override the alarm, or say that you cannot tell."""
        alarm = self.get_object()
        review = reviews.submit(alarm, by=caller(request), **parsed(request, NewReviewSerializer))
        return Response(ReviewSerializer(review).data, status=201)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def acknowledge(self, request: Request, pk: str) -> Response:
        """Say that the alarm has been seen."""
        return self.act(alarms.acknowledge)

    @extend_schema(request=AssignmentSerializer)
    @action(["POST"], detail=True)
    def assign(self, request: Request, pk: str) -> Response:
        """Give the alarm to someone, or to no one."""
        return self.act(alarms.assign, AssignmentSerializer)

    @extend_schema(request=CommentSerializer)
    @action(["POST"], detail=True)
    def comment(self, request: Request, pk: str) -> Response:
        """Add a comment to the alarm's history."""
        return self.act(comments.add, CommentSerializer)

    @extend_schema(request=ShelvingSerializer)
    @action(["POST"], detail=True)
    def shelve(self, request: Request, pk: str) -> Response:
        """Take the alarm out of the queue, for 2 hours unless told otherwise, and 12 at most."""
        return self.act(alarms.shelve, ShelvingSerializer)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def unshelve(self, request: Request, pk: str) -> Response:
        """Put the alarm back in the queue."""
        return self.act(alarms.unshelve)

    @extend_schema(request=ClosingSerializer)
    @action(["POST"], detail=True)
    def close(self, request: Request, pk: str) -> Response:
        """Close the alarm, with the cause that was found and a note of what was done."""
        return self.act(closing.close, ClosingSerializer)
