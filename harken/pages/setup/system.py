"""How the installation itself is doing: its health, its work, its disk, and what it keeps."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import connection
from django.db.models import Count, Max
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from feedback.retention import rounds
from harken import __version__
from harken.operations import health, queues, usage
from harken.operations.findings import Level
from harken.pages.base import Request, attempt, cleaned, page
from plant import disk, redaction, workers
from plant.models import Housekeeping, Retention, Role

ERROR_LENGTH = 400


class RetentionForm(forms.ModelForm):
    class Meta:
        model = Retention
        fields = [
            *("clips_days", "photos_days", "hourly_days"),
            *("readings_days", "scores_days", "audit_days", "free_gb"),
        ]


class RetryForm(forms.Form):
    retry = forms.CharField(max_length=60)


@page(Role.ADMIN)
def system(request: Request) -> HttpResponse:
    changing = request.method == "POST" and "retry" not in request.POST
    form = RetentionForm(request.POST if changing else None, instance=Retention.get())
    with attempt(request) as outcome:
        if changing:
            rounds.change(by=request.user, **cleaned(form))
            messages.success(request, _("Saved. It applies within the hour."))
            return redirect("setup-system")
        if request.method == "POST":
            count = queues.retry(cleaned(RetryForm(request.POST))["retry"], by=request.user)
            said = ngettext("%d job is being tried again.", "%d jobs are being tried again.", count)
            messages.success(request, said % count)
            return redirect("setup-system")
    checks = health.ALL if "models" in request.GET else health.QUICK
    findings = sorted(health.examine(checks), key=lambda each: -each.level)
    context = {
        "version": __version__,
        "database": connection.display_name,
        "redis": bool(settings.REDIS_URL),
        "files_url": settings.FILES_URL,
        "home": settings.HOME,
        "troubles": [each for each in findings if each.level > Level.FINE],
        "fine": [each for each in findings if each.level == Level.FINE],
        "queues": queues.survey(),
        "workers": workers.alive(),
        "failures": _failures(),
        "form": form,
        **_disk(),
    }
    return render(request, "setup/system.html", context, status=outcome.status)


def _failures() -> list[dict[str, Any]]:
    """One for each task, with its newest cause: one fault can fail thousands of jobs."""
    by_task = queues.given_up().values("task").annotate(count=Count("id"), newest=Max("id"))
    rows = list(by_task.order_by("task"))
    jobs = queues.given_up().in_bulk([row["newest"] for row in rows])
    return [
        {**row, "at": job.due_at, "why": redaction.redact(job.error)[:ERROR_LENGTH]}
        for row in rows
        if (job := jobs.get(row["newest"]))
    ]


def _disk() -> dict[str, Any]:
    state, space = Housekeeping.get(), disk.tightest(Retention.get())
    sizes, names = usage.by_kind(state), usage.names()
    return {
        "space": space,
        "state": state,
        "sizes": [(name, sizes[kind]) for kind, name in names.items() if kind in sizes],
        "growth": usage.growth(state),
        "days_left": usage.days_left(state, space),
    }
