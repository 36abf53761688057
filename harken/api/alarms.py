from typing import Any

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from detection import alarms
from detection.models import Alarm, AlarmQuerySet
from feedback import reviews
from harken.api.access import caller
from harken.api.base import MachineName, Resource, by_machine, parsed
from harken.api.reviews import NewReviewSerializer, NoteSerializer, ReviewSerializer


class AlarmSerializer(serializers.ModelSerializer):
    machine = MachineName(read_only=True)
    state = serializers.ChoiceField(Alarm.State.choices)
    explanation = serializers.SerializerMethodField()

    class Meta:
        model = Alarm
        fields = [
            *("id", "machine", "kind", "state", "verdict", "faults", "problem", "priority"),
            *("trigger", "started_at", "raised_at", "seen_at", "ended_at", "closed_at"),
            *("expected_cost", "explanation"),
        ]

    def get_explanation(self, alarm: Alarm) -> dict[str, Any] | None:
        """Of its latest alert, as on its page; or of its first, until that is ready."""
        ready = (getattr(each, "explanation", None) for each in (alarm.shown, alarm.trigger))
        return next((explanation.record for explanation in ready if explanation), None)


class StateFilter(filters.ChoiceFilter):
    def filter(self, alarms: AlarmQuerySet, state: str) -> AlarmQuerySet:
        return alarms.in_state(state) if state else alarms


class Alarms(Resource):
    queryset = Alarm.objects.select_related(
        "machine", "trigger__explanation", "shown__explanation"
    ).defer("trigger__explanation__pictures", "shown__explanation__pictures")
    serializer_class = AlarmSerializer
    filterset_class = by_machine(
        Alarm, "machine__name", "verdict", state=StateFilter(choices=Alarm.State.choices)
    )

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
        alarms.acknowledge(self.get_object(), by=caller(request))
        return self.retrieve(request)

    @extend_schema(request=NoteSerializer)
    @action(["POST"], detail=True)
    def close(self, request: Request, pk: str) -> Response:
        """Close the alarm, with a note of what was found and done."""
        alarms.close(self.get_object(), by=caller(request), **parsed(request, NoteSerializer))
        return self.retrieve(request)
