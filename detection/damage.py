"""Taking up again what a damaged model stopped, once it is whole or no longer live."""

from pathlib import Path

from detection.models import ModelVersion
from ml_core import storage
from ml_core.errors import Refusal
from plant import captures, jobs, readings
from plant.models import Job

SCORING = (captures.SCORE, readings.SCORE, readings.SCORE_IMPORTED)


def found() -> list[ModelVersion]:
    """Of the live versions. A worker that loaded one earlier goes on with it until it restarts."""
    live = ModelVersion.objects.filter(deployments__isnull=False).distinct()
    return [version for version in live if not _is_whole(version.folder)]


def resume() -> None:
    failed = Job.objects.filter(status=Job.Status.FAILED)
    for why in failed.values_list("error", flat=True).distinct():
        # A refusal begins with the file that it is about. Each host has its own path to that.
        name = Path(why.rpartition(": ")[0]).name
        if version := ModelVersion.objects.filter(folder_name=name).first():
            if _is_whole(version.folder):
                jobs.revive(failed.filter(error=why))
            elif not version.deployments.exists():
                jobs.revive(failed.filter(error=why, task__in=SCORING))


def _is_whole(folder: Path) -> bool:
    try:
        storage.verify(folder)
    except Refusal:
        return False
    return True
