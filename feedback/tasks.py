from celery import shared_task

from detection import awaiting, readings, scoring
from detection.notifications import outbox
from feedback.baselines import learning, rebaselining
from feedback.checkups import rounds
from feedback.imports import dataset_imports
from feedback.replaying import replays
from feedback.retention import folding
from feedback.retention import rounds as retention
from feedback.reviewing import overdue, spot_checks
from feedback.versions import runs, schedules
from plant import jobs

jobs.register(scoring.LEARN, learning.learn_captures)
jobs.register(awaiting.RESUME, learning.resume_photos)
jobs.register(readings.LEARN, learning.learn_readings)
jobs.register(runs.TRAIN, runs.supervise, runs.fail)
jobs.register(dataset_imports.UNPACK, dataset_imports.unpack, dataset_imports.refuse)
jobs.register(replays.REFRESH, replays.supervise)
jobs.register(rounds.EXAMINE, rounds.supervise)
jobs.register(folding.FOLD, folding.fold)


@shared_task(name="chores.care")
def care() -> None:
    spot_checks.draw()
    rebaselining.resume()
    schedules.start_due()


@shared_task(name="chores.checkups")
def checkups() -> None:
    rounds.ask_for()


@shared_task(name="chores.retention")
def keep_house() -> None:
    retention.start_if_due()


@shared_task(name="chores.fold")
def fold() -> None:
    folding.find_work()


@shared_task(name="chores.chase")
def chase() -> None:
    overdue.escalate()
    outbox.prune()
