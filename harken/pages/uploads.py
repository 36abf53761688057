"""Sending clips to be scored, and importing clips to learn from."""

from pathlib import Path
from typing import cast

from django.contrib import messages
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from feedback import importing, learning
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.forms import ImportForm, UploadForm
from ml_core.errors import Refusal
from ml_core.examples import MIN_HEALTHY, Example
from ml_core.results import Kind
from ml_core.sound import reading
from plant import captures, faults
from plant.models import Capture, Machine, Role


@page()
def upload(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            machine = cleaned(UploadForm(request.POST))["machine"]
            files = uploaded(request)
            for name, path in files:  # one bad file and none is taken
                reading.probe(path, name)
            began = timezone.now()
            received = [
                captures.receive(machine, path, name=name, source=Capture.Source.UPLOAD)
                for name, path in files
            ]
            if repeats := sum(capture.received_at < began for capture in received):
                said = ngettext(
                    "%d clip was already here, and keeps its earlier verdict.",
                    "%d clips were already here, and keep their earlier verdicts.",
                    repeats,
                )
                messages.info(request, said % repeats)
            if len(received) == 1:
                return redirect("clip", received[0].id)
            messages.success(request, _("Received %(count)d clips.") % {"count": len(received)})
            return redirect("machine", machine.id)
    return _form(request, "upload.html", outcome.status)


@page(Role.ADMIN)
def import_clips(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            form = cleaned(ImportForm(request.POST))
            report = importing.import_examples(
                [
                    Example(name, path, form["machine"], form["classes"], name)
                    for name, path in uploaded(request)
                ],
                by=request.user,
            )
            messages.success(
                request, " ".join([str(report), *learning.outlook(report.machines, Kind.SOUND)])
            )
            return redirect("machine", report.machines[0].id)
    return _form(request, "import.html", outcome.status)


def uploaded(request: Request) -> list[tuple[str, Path]]:
    files = cast(list[TemporaryUploadedFile], request.FILES.getlist("files"))
    if not files:
        raise Refusal(_("Choose at least one file."))
    return [(str(file.name), Path(file.temporary_file_path())) for file in files]


def _form(request: Request, template: str, status: int) -> HttpResponse:
    context = {
        "typed": request.POST or request.GET,
        "machines": Machine.objects.all(),
        "fault_types": faults.in_use(),
        "min_healthy": MIN_HEALTHY,
        "max_bytes": reading.MAX_BYTES,
        "max_hours": round(reading.MAX_SECONDS / 3600),
    }
    return render(request, template, context, status=status)
