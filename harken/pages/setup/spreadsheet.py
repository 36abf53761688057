"""Machines from a spreadsheet: the upload, its preview, and doing what that showed."""

from dataclasses import astuple
from typing import Any

from django.contrib import messages
from django.core import signing
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from detection import list_imports
from harken.pages.base import Request, attempt, page
from harken.pages.uploads import uploaded
from ml_core.errors import Refusal
from plant import machine_lists
from plant.machine_lists import Entry
from plant.models import Role

SALT = "machine list"


@page(Role.ADMIN)
def spreadsheet(request: Request) -> HttpResponse:
    """The preview carries the rows in its form, so nothing is kept of one that is abandoned."""
    context: dict[str, Any] = {"max_bytes": machine_lists.MAX_BYTES}
    with attempt(request) as outcome:
        if "rows" in request.POST:
            name, entries = _unpacked(request.POST["rows"])
            context |= _preview(name, entries)  # to be shown anew, should the plant have changed
            previewed = request.POST.get("digest", "")
            done = list_imports.apply(entries, previewed=previewed, by=request.user)
            counts = {"added": len(done.added), "changed": len(done.changed)}
            messages.success(request, _("Added: %(added)d. Changed: %(changed)d.") % counts)
            return redirect("setup-machines")
        if request.method == "POST":
            name, path = uploaded(request)[0]
            found = machine_lists.read(path, name)
            context |= _preview(name, found.entries) | {"found": found}
    return render(request, "setup/spreadsheet.html", context, status=outcome.status)


def _preview(name: str, entries: list[Entry]) -> dict[str, Any]:
    try:
        plan = list_imports.plan(entries)
    except Refusal as refusal:
        raise Refusal(f"{name}: {refusal}") from None
    rows = signing.dumps([name, [astuple(entry) for entry in entries]], salt=SALT, compress=True)
    return {"name": name, "plan": plan, "rows": rows}


def _unpacked(rows: str) -> tuple[str, list[Entry]]:
    try:
        name, entries = signing.loads(rows, salt=SALT)
    except signing.BadSignature:
        raise Refusal(_("That preview is damaged. Choose the file again.")) from None
    return name, [Entry(*values) for values in entries]
