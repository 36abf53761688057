"""Live versions as edge agents take them. A worker makes each when an agent first needs it."""

from datetime import timedelta

from django.utils import timezone

from detection import deployments
from detection.models import Deployment, Export
from ml_core.sound import exported
from plant import files, jobs

EXPORT = "explain.export"  # there torch is at hand, and neither a verdict nor a training waits
RETRY_AFTER = timedelta(minutes=10)


def of(deployment: Deployment) -> Export:
    """If it is not ready, it is on its way or has its `error`."""
    export, _created = deployment.machine.exports.get_or_create(
        version_id=deployment.version_id, code=exported.fingerprint()
    )
    now = timezone.now()
    if not export.ready and (not export.asked_at or export.asked_at < now - RETRY_AFTER):
        Export.objects.filter(id=export.id).update(asked_at=now)
        jobs.enqueue(EXPORT, export.id)
    return export


def make(export_id: int) -> None:
    export = Export.objects.select_related("version", "machine").get(id=export_id)
    if export.ready or export.code != exported.fingerprint():  # it was asked for before an upgrade
        return
    assert export.machine
    detector, graph = deployments.load(export.version.folder).detector, b""
    if exported.needs_graph(detector, export.machine.key):
        shared, _created = export.version.exports.get_or_create(machine=None, code=export.code)
        if not shared.ready:
            from ml_core.sound.graph import export as graph_of  # which imports torch

            _keep(shared, graph_of(detector))
        graph = shared.path.read_bytes()
    _keep(export, exported.dumps(detector, export.machine.key, graph))


def give_up(export_id: int, why: str) -> None:
    Export.objects.filter(id=export_id).update(error=why)


def _keep(export: Export, content: bytes) -> None:
    export.sha256, export.error = files.keep_bytes(content), ""
    export.save(update_fields=["sha256", "error"])
