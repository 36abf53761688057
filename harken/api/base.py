"""What the resources share."""

from collections.abc import Callable
from typing import Any

from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _
from django_filters import rest_framework as filters
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from feedback.reviewing.reviews import MAX_TEXT
from harken.api.access import caller, device
from plant import keys, machines
from plant.models import Machine


def text() -> serializers.CharField:
    """The service says so, in its own words, if it must not be empty."""
    return serializers.CharField(default="", allow_blank=True, max_length=MAX_TEXT)


def names() -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), default=list)


class NoteSerializer(serializers.Serializer):
    note = text()


class Named(serializers.SlugRelatedField):
    """A row by its name, which is checked as text before the database is asked."""

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(serializers.CharField().run_validation(data))


class MachineName(serializers.SlugRelatedField):
    """In a body, it is a machine in service that the caller may send for."""

    def __init__(self, **options: Any) -> None:
        if not options.get("read_only"):
            options["queryset"] = Machine.objects.all()
        super().__init__(slug_field="name", **options)

    def to_internal_value(self, data: Any) -> Machine:
        name = serializers.CharField(max_length=100).run_validation(data)
        machine = machines.find(name)
        if key := device(self.context["request"]):
            keys.require(key, machine)
        if machine:
            machines.require_in_service(machine)
            return machine
        raise serializers.ValidationError(
            _("There is no machine named “%(name)s”.") % {"name": name}
        )


class MachineFilter(filters.CharFilter):
    """The machine is found first, so that its rows can be read through an index."""

    def filter(self, rows: QuerySet[Any], name: str) -> QuerySet[Any]:
        if not name:
            return rows
        machine = machines.find(name)
        return rows.filter(**{str(self.field_name): machine.id}) if machine else rows.none()


def by_machine(
    model: type[Model], *fields: str, path: str = "machine", **more: filters.Filter
) -> type:
    """A filter set for `?machine=NAME`, and for some of the model's own fields."""
    meta = type("Meta", (), {"model": model, "fields": fields})
    members = {"machine": MachineFilter(path), "Meta": meta, **more}
    return type(f"{model.__name__}Filters", (filters.FilterSet,), members)


def parsed(request: Request, shape: type[serializers.Serializer], **options: Any) -> dict[str, Any]:
    return _valid(shape(data=request.data, context={"request": request}, **options))


def queried(request: Request, shape: type[serializers.Serializer]) -> dict[str, Any]:
    return _valid(shape(data=request.query_params, context={"request": request}))


def _valid(given: serializers.Serializer) -> dict[str, Any]:
    given.is_valid(raise_exception=True)
    return given.validated_data


class Resource(viewsets.ReadOnlyModelViewSet):
    lookup_value_regex = r"\d{1,18}"

    def act(self, service: Callable[..., object], body: Any = None) -> Response:
        """Call a service on the item, with what `body` parses, and answer with the item anew."""
        item = self.get_object()
        service(item, by=caller(self.request), **(parsed(self.request, body) if body else {}))
        return self.retrieve(self.request)
