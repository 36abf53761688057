"""Every address that the URL resolver knows, for each kind of signal, and some with filters."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet
from django.urls import URLResolver, get_resolver

from benchmarks.crowding import seed
from benchmarks.crowding.filling import BUSIEST
from detection import folds
from detection.models import HOLDS_OTHERS, Alarm, Export, ModelVersion, Prediction
from feedback.models import Label, Miss, Rebaseline, SpotCheck
from ml_core.results import Kind
from plant.models import Capture, Import, Machine

ID = re.compile(r"<(int:)?\w+>|\(\?P<pk>[^)]*\)")
# These wait for a provider, a PLC or a hash, or are redirects; the last is asked for by its hash.
LEFT_OUT = re.compile(r"^(login/oidc|logout|setup/welcome)/|/browse/$|\*|/agent/model/$")
FILTERED = (
    "/alarms/?show=all",
    "/alarms/?show=all&area=Hall+06&priority=3&machine=fan",
    "/api/v1/alarms/?state=active",
    *(f"/api/v1/predictions/?verdict={verdict}" for verdict in ("unknown", "normal")),
    *(f"/api/v1/predictions/?kind={kind}" for kind in Kind),
    *(f"/api/v1/{rows}/?machine={BUSIEST[Kind.SENSORS]}" for rows in ("alarms", "predictions")),
    f"/api/v1/captures/?machine={BUSIEST[Kind.SOUND]}",
    "/reports/?last=24h&all=open",
    *(f"/reports/figures/?last={days}d" for days in (30, 90, 365)),
    "/reports/figures/?last=365d&area=Hall+06",
    "/audit/?text=never+written",
    "/audit/?action=rolled_back",
    "/audit/?person=0&machine=4",
    "/audit/?start=2001-01-01T00:00&end=2001-01-02T00:00",
    "/audit/?start=2001-01-01T00:00",
)
DOWNLOADS = (
    "/reports/handover.csv?last=24h",
    "/reports/alarms.csv?last=365d",
    "/audit/entries.csv",
    *(f"/api/v1/datasets/export/?kind={kind}&machine={seed.NAMES[kind]}" for kind in Kind),
)


def readable() -> Iterator[tuple[str, str]]:
    """Each with a note of what its id stands for."""
    subjects = _subjects()
    for route in _routes(get_resolver().url_patterns):
        url = "/" + ID.sub("{id}", route)
        if LEFT_OUT.search(route):
            continue
        if "{id}" not in url and "export" not in url:
            yield url, ""
            continue
        ids = next((ids for start, ids in subjects.items() if re.search(start, url)), {"": 1})
        query = "?kind={kind}" * bool(re.search(r"^/machines/{id}/(trend|time|base)|sets/ex", url))
        for note, id in ids.items():
            yield (url + query).format(id=id, kind=note), "" if query else note
    yield from ((url, "") for url in FILTERED)
    export = Export.objects.exclude(machine=None).latest("id")
    yield f"/api/v1/agent/model/?machine={export.machine}&sha256={export.sha256}", ""


def _routes(patterns: Sequence[Any], prefix: str = "") -> Iterator[str]:
    """Those that answer a GET."""
    for each in patterns:
        route = prefix + str(each.pattern).strip("^$")
        if isinstance(each, URLResolver):
            yield from _routes(each.url_patterns, route)
            continue
        view = each.callback
        if "get" in (getattr(view, "actions", None) or dir(getattr(view, "cls", dict))):
            yield route


def _subjects() -> dict[str, dict[str, int]]:
    """By a pattern of addresses, of which the first that fits is taken. Others get the first id."""
    busiest = Machine.objects.filter(name__in=BUSIEST.values())
    machines = {kind: busiest.get(name=name).id for kind, name in BUSIEST.items()}
    alarms = Alarm.objects.active().filter(machine__in=busiest, data_problem=False)
    shown = Prediction.objects.filter(id__in=alarms.values("shown"))
    fold = folds.Fold.unpacked(Prediction.objects.filter(HOLDS_OTHERS)[100].packed or b"")
    imported = Label.objects.filter(source=Label.Source.IMPORT)
    candidates = ModelVersion.objects.filter(first_live_at=None, run__rebaseline=None)
    return {
        r"\.wav": _by_kind(shown.filter(kind=Kind.SOUND)),
        "^/evidence/": _by_kind(shown),
        "^/windows/": _by_kind(shown.filter(kind=Kind.SENSORS)),
        "/predictions/": _by_kind(shown) | {"folded": int(fold.ids[0])},
        "^/clips/.*jpg": _by_kind(shown.filter(kind=Kind.PHOTO), "capture"),
        "^/clips/|/captures/": _by_kind(Capture.objects.filter(predictions__in=shown)),
        "/missed/{|/missed-faults/": _by_kind(Miss.objects.all(), kind="note"),
        "spectra.json": _by_kind(Rebaseline.objects.filter(kind=Kind.SOUND)),
        "baselines/": _by_kind(Rebaseline.objects.all()),
        "^/machines/.*channels": {"": machines[Kind.SENSORS]},
        "/machines/|/watch/|/datasets/export/": machines,
        "/alarms/|/faults/like/": _by_kind(alarms),
        "^/import/readings/": {"": Import.objects.get(status=Import.Status.READY).id},
        "runs/": _by_kind(candidates, "run"),
        "versions/": _by_kind(candidates),
        "^/models/labels/": _by_kind(imported.filter(kind=Kind.SENSORS)),
        "/questions/": {"": SpotCheck.objects.questions()[0].id},
    }


def _by_kind(rows: QuerySet[Any], id: str = "id", kind: str = "kind") -> dict[str, int]:
    return dict(rows.order_by(kind).values_list(kind, id))
