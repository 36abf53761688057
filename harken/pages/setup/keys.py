"""Device keys, and the commands that put a new one to use."""

import json
from shlex import quote

from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse
from django.http.request import split_domain_port
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.setup.forms import KeyForm, NewKeyForm
from plant import keys
from plant.models import DeviceKey, Machine, Role

LOCAL = {"localhost", "127.0.0.1", "[::1]"}


@page(Role.ADMIN)
def listing(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            key = cleaned(KeyForm(request.POST))["key"]
            keys.revoke(key, by=request.user)
            messages.success(request, _("Revoked %(name)s.") % {"name": key})
            return redirect("setup-keys")
    ordered = DeviceKey.objects.order_by(F("revoked_at").desc(nulls_first=True), "-id")
    context = {"page": paged(request, ordered.prefetch_related("machines"), 25)}
    return render(request, "setup/keys.html", context, status=outcome.status)


@page(Role.ADMIN)
def issue(request: Request) -> HttpResponse:
    """No redirect follows, as the key would have to be kept for it."""
    plant = Machine.objects.in_service()
    with attempt(request) as outcome:
        if request.method == "POST":
            form = cleaned(NewKeyForm(request.POST))
            chosen = list(form["machines"]) if form["scope"] == "chosen" else None
            key, secret = keys.issue(form["name"], chosen, by=request.user)
            example = chosen[0] if chosen else plant.first()
            commands = _commands(request, secret, example.name if example else "MACHINE")
            context = {"key": key, "secret": secret, "commands": commands}
            context["is_local"] = split_domain_port(request.get_host())[0] in LOCAL
            return render(request, "setup/issued.html", context)
    typed = request.POST or request.GET
    ticked = set(typed.getlist("machines"))
    offered = [(str(id), name, area) for id, name, area in plant.values_list("id", "name", "area")]
    offered.sort(key=lambda row: row[0] not in ticked)
    form = {"machines": offered, "typed": typed, "ticked": ticked}
    return render(request, "setup/key.html", form, status=outcome.status)


def _commands(request: Request, secret: str, machine: str) -> dict[str, str]:
    """For a POSIX shell. Whatever a machine is called stays one word of text."""

    def curl(route: str, *options: str) -> str:
        address = quote(request.build_absolute_uri(reverse(route)))
        return " \\\n  ".join([f"curl {address}", f"-H 'Authorization: Bearer {secret}'", *options])

    def readings(*rows: dict[str, object]) -> str:
        body = json.dumps({"machine": machine, "rows": rows}, ensure_ascii=False)
        return curl("api:reading-list", "-H 'Content-Type: application/json'", f"-d {quote(body)}")

    named = f"--form-string {quote(f'machine={machine}')}"
    agent = [
        f"HARKEN_TOKEN={secret} harken-edge",
        f"--server {quote(request.build_absolute_uri('/'))} {quote(f'--machine={machine}')}",
        "--watch FOLDER --state harken-state",
    ]
    return {
        "agent": " \\\n  ".join(agent),
        "test": readings(),
        "capture": curl("api:capture-list", named, "-F file=@clip.wav"),
        # Refused if it is pasted as it is, so that no machine gets a made-up channel.
        "readings": readings({"time": "TIME", "temperature": 61.5}),
    }
