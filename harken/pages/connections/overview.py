from datetime import timedelta

from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from connectors.models import Broker, Intake, Mapping, Server
from connectors.mqtt import address, arriving
from harken.pages.base import Request, page
from plant.models import Role

NOTED_FOR, MOST_NOTES = timedelta(days=7), 50


@page(Role.ADMIN)
def overview(request: Request) -> HttpResponse:
    since, topics = timezone.now() - NOTED_FOR, arriving.load().values()
    noted = Intake.objects.filter(Q(refused_at__gt=since) | Q(estimated_to_s__gt=since.timestamp()))
    context = {
        "address": address.configured(),
        "broker": Broker.get(),
        "topics": len(topics),
        "troubled": sum(seen.troubled for seen in topics),
        "mappings": Mapping.objects.count(),
        "servers": Server.objects.defer("latest").annotate(count=Count("nodes")).order_by("name"),
        "noted": noted.defer("assembly").select_related("machine")[:MOST_NOTES],
    }
    return render(request, "connections/overview.html", context)
