from celery import shared_task

from detection import feeds, scoring
from plant import captures, jobs

jobs.register(captures.SCORE, scoring.score, scoring.give_up)


@shared_task(name="chores.check_feeds")
def check_feeds() -> None:
    feeds.report_stopped()
