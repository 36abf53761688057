"""What is arriving from the broker, and the mappings that take it to machines."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from connectors.models import Broker, Mapping
from connectors.mqtt import address, arriving, mappings, topics
from connectors.mqtt.arriving import Seen
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.connections.forms import BrokerForm, ChosenMappingForm, MappingForm
from ml_core.examples import canonical
from plant.models import Machine, Role

SHOWN = 25


@page(Role.ADMIN)
def broker(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            typed = cleaned(BrokerForm(request.POST))
            if "alarm_topic" in request.POST:
                mappings.publish_alarms(typed["alarm_topic"], by=request.user)
            else:
                lines = filter(None, map(str.strip, typed["filters"].splitlines()))
                mappings.listen_to(list(lines), by=request.user)
            messages.success(request, _("Saved."))
            return redirect("mqtt")
    settings, search = Broker.get(), request.GET.get("q", "").replace("\0", "")
    found = Mapping.objects.filter(topic__icontains=search[:200]).select_related("machine")
    mapped = Paginator(found, SHOWN).get_page(request.GET.get("mappings"))
    context = {
        "address": address.configured(),
        "broker": settings,
        "page": paged(request, _arriving(search, request.GET.get("show", "")), SHOWN),
        "mapped": mapped,
        "mappings": [(each, mappings.is_heard(each, settings.filters)) for each in mapped],
        "filters": request.POST.get("filters", "\n".join(settings.filters)),
        "alarm_topic": request.POST.get("alarm_topic", settings.alarm_topic),
    }
    return render(request, "connections/mqtt.html", context, status=outcome.status)


@page(Role.ADMIN)
def mapping(request: Request) -> HttpResponse:
    changing = cleaned(ChosenMappingForm(request.GET))["change"] or Mapping()
    with attempt(request) as outcome:
        if "remove" in request.POST and changing.id:
            mappings.remove(changing, by=request.user)
            messages.success(request, _("Removed. The readings that it brought are kept."))
            return redirect("mqtt")
        if request.method == "POST":
            mappings.save(changing, by=request.user, **cleaned(MappingForm(request.POST)))
            messages.success(request, _("Mapped %s.") % changing)
            return redirect("mqtt")
    machines = dict(Machine.objects.in_service().values_list("id", "name"))
    topic, typed = request.GET.get("topic", ""), model_to_dict(changing)
    context: dict[str, object] = {"changing": changing.id, "machines": machines.items()}
    if topic and not changing.id:
        seen = arriving.load().get(topic)
        machine_id, patterns = _guess(topic, seen, machines)
        pattern = request.GET.get("as", topic)
        typed |= {"topic": pattern, "machine": None if topics.MACHINE in pattern else machine_id}
        context |= {"seen": seen, "patterns": patterns}
    context["typed"] = request.POST or typed
    return render(request, "connections/mapping.html", context, status=outcome.status)


def _arriving(search: str, show: str) -> list[tuple[str, Seen]]:
    def is_shown(topic: str, seen: Seen) -> bool:
        wanted = {"unmapped": not seen.goes_to, "bad": seen.bad}.get(show, True)
        return bool(wanted) and search.lower() in topic.lower()

    return sorted(pair for pair in arriving.load().items() if is_shown(*pair))


def _guess(topic: str, seen: Seen | None, machines: dict[int, str]) -> tuple[int | None, list[str]]:
    """The machine that the topic names, and patterns that would take its like too."""
    ids, levels = {canonical(name): id for id, name in machines.items()}, topic.split("/")
    place = next((p for p in reversed(range(len(levels))) if canonical(levels[p]) in ids), None)
    machine_id, patterns = None if place is None else ids[canonical(levels[place])], [topic]
    has_fields = topic.startswith(topics.SPARKPLUG) or (seen and seen.content[:1] in "{[")
    if not has_fields and len(levels) > 1 and place != len(levels) - 1:
        levels[-1] = "+"
        patterns.append("/".join(levels))
    if place is not None:
        levels[place] = topics.MACHINE
        patterns.append("/".join(levels))
    return machine_id, patterns
