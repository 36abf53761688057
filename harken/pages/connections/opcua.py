"""OPC UA servers: how to reach one, how it stands, and which of its nodes go where."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from connectors.models import Server
from connectors.opcua import servers
from connectors.samples import labelled
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.connections.forms import ChosenServerForm, NodesForm, ServerForm, UnmapForm
from ml_core.errors import Refusal
from plant.models import Machine, Role

# asyncua is imported by the two views that need it, so that it costs other plants nothing.


@page(Role.ADMIN)
def settings(request: Request) -> HttpResponse:
    changing = cleaned(ChosenServerForm(request.GET))["change"] or Server()
    shown = {n: getattr(changing, n) for n in ("name", "url", "security", "login", "username")}
    context = {"changing": changing.id, "has_password": bool(changing.password)}
    with attempt(request) as outcome:
        if "remove" in request.POST and changing.id:
            servers.remove(changing, by=request.user)
            messages.success(request, _("Removed. The readings that it brought are kept."))
            return redirect("connections")
        if request.method == "POST":
            shown = {name: request.POST.get(name, "") for name in shown}
            shown["url"] = "" if "@" in shown["url"] else shown["url"]  # it holds a login
            servers.save(changing, by=request.user, **cleaned(ServerForm(request.POST)))
            return redirect("opcua", changing.id)
    context |= {"typed": shown, "securities": Server.Security.choices}
    context["logins"] = Server.Login.choices
    return render(request, "connections/server_form.html", context, status=outcome.status)


@page(Role.ADMIN)
def server(request: Request, id: int) -> HttpResponse:
    found = get_object_or_404(Server, id=id)
    with attempt(request) as outcome:
        if "trust" in request.POST:
            servers.trust(found, request.POST["trust"], by=request.user)
            return redirect("opcua", id)
        if request.method == "POST":
            servers.unmap(cleaned(UnmapForm(request.POST))["unmap"], by=request.user)
            return redirect("opcua", id)
    nodes = paged(request, found.nodes.select_related("machine"))
    rows = [(node, *found.latest.get(str(node.id), (None, None, ""))) for node in nodes]
    context = {"server": found, "page": nodes, "rows": rows}
    return render(request, "connections/server.html", context, status=outcome.status)


@page(Role.ADMIN)
def browse(request: Request, id: int) -> HttpResponse:
    from connectors.opcua import browsing

    found, typed = get_object_or_404(Server, id=id), request.POST
    with attempt(request) as outcome:
        if request.method == "POST":
            chosen = [(each, typed.get(f"channel {each}", "")) for each in typed.getlist("nodes")]
            servers.map_nodes(found, cleaned(NodesForm(typed))["machine"], chosen, by=request.user)
            messages.success(request, _("Mapped. The values appear here in a moment."))
            return redirect("opcua", id)
    path = list(zip(request.GET.getlist("at"), request.GET.getlist("name"), strict=False))
    context = {
        "server": found,
        "path": [(*step, _query(path[: depth + 1])) for depth, step in enumerate(path)],
        "machines": Machine.objects.in_service().values_list("id", "name"),
        "typed": typed,
    }
    try:
        at = path[-1][0] if path else browsing.OBJECTS
        entries, count = browsing.browse(found, at, request.GET.get("q", ""))
    except Refusal as refusal:
        context["trouble"] = str(refusal)
    else:
        nodes = found.nodes.filter(address__in=[entry.address for entry in entries])
        mapped = {node.address: node for node in nodes.select_related("machine")}
        context["more"] = count - len(entries)
        context["rows"] = [
            {
                "entry": entry,
                "query": _query([*path, (entry.address, entry.name)]),
                "mapped": mapped.get(entry.address),
                "ticked": entry.address in typed.getlist("nodes"),
                "channel": typed.get(f"channel {entry.address}", labelled(entry.name, entry.unit)),
            }
            for entry in entries
        ]
        context["can_map"] = any(entry.is_number for entry in entries)
    return render(request, "connections/browse.html", context, status=outcome.status)


@page(Role.ADMIN)
def certificate(request: Request) -> HttpResponse:
    from connectors.opcua import identity

    headers = {"Content-Disposition": 'attachment; filename="harken.der"'}
    return HttpResponse(identity.get().certificate, "application/pkix-cert", headers=headers)


def _query(path: list[tuple[str, str]]) -> str:
    return urlencode([pair for at, name in path for pair in (("at", at), ("name", name))])
