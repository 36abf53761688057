from celery import shared_task

from detection import awaiting, readings, scoring
from feedback import (
    learning,
    overdue,  # noqa: F401
    rebaselining,
    replays,
    runs,
    spot_checks,
)
from plant import jobs

jobs.register(scoring.LEARN, learning.learn_captures)
jobs.register(awaiting.RESUME, learning.resume_photos)
jobs.register(readings.LEARN, learning.learn_readings)
jobs.register(runs.TRAIN, runs.supervise, runs.fail)
jobs.register(replays.REFRESH, replays.supervise)


@shared_task(name="chores.care")
def care() -> None:
    spot_checks.draw()
    rebaselining.resume()
