"""Finding the labels that deserve a second look."""

from collections.abc import Sequence

from django.db import transaction

from detection.models import Deployment
from feedback.checkups.samples import Labelled
from feedback.labelling import labels
from feedback.models import Doubt, Label
from ml_core.results import Kind
from ml_core.watching import hunches
from plant import machines


def taught(sketched: Sequence[Labelled]) -> list[hunches.Taught]:
    """Weeks of healthy readings can be one label, and each stretch of that stands alone."""
    return [
        hunches.Taught(
            sketch, label.classes, f"{label.id}.{n}" if _is_long(label) else f"{label.id}"
        )
        for n, (label, sketch) in enumerate(sketched)
    ]


def renew(live: Deployment, sketched: Sequence[Labelled]) -> int:
    """Say how many are open. Those that later labels have borne out are dropped."""
    by_episode = {
        str(label.id): label
        for label, _sketch in sketched
        if label.source != Label.Source.CORRECTED
    }
    found = [d for d in hunches.doubts(taught(sketched)) if d.episode in by_episode]
    shown = [
        labels.unfold_verdicts(by_episode[d.episode]).order_by("-score").first() for d in found
    ]
    with transaction.atomic():
        machines.lock(live.machine_id)
        own = Doubt.objects.filter(label__machine=live.machine_id, label__kind=live.kind)
        own.filter(state=Doubt.State.OPEN).exclude(
            label__in=[int(d.episode) for d in found]
        ).delete()
        for doubt, verdict in zip(found, shown, strict=True):
            label = by_episode[doubt.episode]
            if not own.filter(label=label).exclude(state=Doubt.State.OPEN).exists():
                said = {"instead": doubt.classes, "strength": doubt.strength, "shown": verdict}
                Doubt.objects.update_or_create(label=label, defaults=said)
        return own.open().count()


def _is_long(label: Label) -> bool:
    return label.kind == Kind.SENSORS and label.everyday and not label.only_tests
