"""Versions and labelled data, in and out as zip files."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy

from detection.models import ModelVersion
from feedback.imports import dataset_imports
from feedback.models import DatasetImport, Label
from feedback.versions import exporting, version_imports
from harken import downloads
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.uploads import uploaded
from ml_core import archives
from ml_core.sound.reading import MAX_BYTES
from plant.models import KINDS, Machine, Role

LATEST = 5


class VersionForm(forms.Form):
    machine = forms.ModelChoiceField(
        Machine.objects.in_service(),
        label=gettext_lazy("Machine"),
        required=False,
        to_field_name="name",
    )


@page(Role.ADMIN)
def exchange(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            name, path = uploaded(request)[0]
            if request.POST.get("content") == "version":
                chosen = cleaned(VersionForm(request.POST))["machine"]
                return redirect(
                    "run", version_imports.begin(path, name, chosen, by=request.user).id
                )
            dataset_imports.begin(path, name, request.POST.get("machine", ""), by=request.user)
            return redirect("exchange")

    healthy = Label.objects.healthy().filter(machine__retired_at=None)
    context = {
        "kinds": [(kind, name) for kind, name in KINDS if healthy.filter(kind=kind).exists()],
        "machines": Machine.objects.in_service().values_list("name", flat=True),
        "uploads": DatasetImport.objects.select_related("by").prefetch_related("machines")[:LATEST],
        "max_bytes": MAX_BYTES,
        "max_files": f"{archives.MAX_FILES:,}",
        "max_unpacked": archives.MAX_UNPACKED,
    }
    return render(request, "models/exchange.html", context, status=outcome.status)


@page(Role.ADMIN)
def model(request: Request, id: int) -> Any:
    version = get_object_or_404(ModelVersion, id=id)
    return downloads.zipped(f"version-{id}", exporting.version(version, by=request.user))


@page(Role.ADMIN)
def learned(request: Request, id: int) -> Any:
    version = get_object_or_404(ModelVersion, id=id)
    return downloads.zipped(f"version-{id}-labels", exporting.learned(version, by=request.user))


@page(Role.ADMIN)
def labels(request: Request, kind: str) -> Any:
    return downloads.zipped(f"{kind}-labels", exporting.labels(kind, by=request.user))
