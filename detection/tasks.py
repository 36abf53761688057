from celery import shared_task

from detection import (
    alarms,
    damage,
    exports,
    maintenance,
    readings,
    scoring,
    shadows,
    silences,
)
from detection.notifications import tasks  # noqa: F401
from plant import captures, jobs
from plant.readings import SCORE, SCORE_IMPORTED

jobs.register(captures.SCORE, scoring.score, scoring.give_up, batch=scoring.AT_ONCE)
jobs.register(SCORE, readings.score_fed, readings.give_up, batch=readings.MACHINES_AT_ONCE)
jobs.register(SCORE_IMPORTED, readings.score_imported)
jobs.register(readings.FORGET, readings.forget)
jobs.register(shadows.FOLLOW, shadows.follow, shadows.give_up)
jobs.register(exports.EXPORT, exports.make, exports.give_up)


@shared_task(name="chores.expire")
def expire() -> None:
    maintenance.advance_all()
    alarms.expire_shelves()


@shared_task(name="chores.shadow")
def shadow() -> None:
    shadows.find_work()


@shared_task(name="chores.check_feeds")
def check_feeds() -> None:
    silences.report()


@shared_task(name="chores.resume_repaired")
def resume_repaired() -> None:
    damage.resume()
