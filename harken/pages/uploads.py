"""Sending clips and photos to be scored, and importing them to learn from."""

from pathlib import Path
from typing import cast

from django.contrib import messages
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from feedback.baselines import learning
from feedback.imports import importing
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.forms import ImportForm, UploadForm
from ml_core.captures import probe
from ml_core.errors import Refusal
from ml_core.examples import MIN_HEALTHY, Example
from ml_core.photos.reading import MAX_PIXELS
from ml_core.sound import reading
from plant import captures, faults
from plant.models import Capture, Machine, Role


@page()
def upload(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            machine = cleaned(UploadForm(request.POST))["machine"]
            files = uploaded(request)
            for name, path in files[1:]:  # one bad file and none is taken
                probe(path, name)
            began = timezone.now()
            received = [
                captures.receive(machine, path, name=name, source=Capture.Source.UPLOAD)
                for name, path in files
            ]
            if repeats := sum(capture.received_at < began for capture in received):
                said = ngettext(
                    "%d file was already here, and keeps its earlier verdict.",
                    "%d files were already here, and keep their earlier verdicts.",
                    repeats,
                )
                messages.info(request, said % repeats)
            if len(received) == 1:
                return redirect("clip", received[0].id)
            messages.success(request, _("Received %(count)d files.") % {"count": len(received)})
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
            outlook = [said for k in report.kinds for said in learning.outlook(report.machines, k)]
            messages.success(request, " ".join([str(report), *outlook]))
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
        "machines": Machine.objects.in_service(),
        "fault_types": faults.in_use(),
        "min_healthy": MIN_HEALTHY,
        "max_bytes": reading.MAX_BYTES,
        "max_megapixels": MAX_PIXELS // 10**6,
        "max_hours": round(reading.MAX_SECONDS / 3600),
    }
    return render(request, template, context, status=status)
