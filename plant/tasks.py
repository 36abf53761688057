from celery import shared_task

from plant import events, jobs


@shared_task(name="chores.sweep")
def sweep() -> None:
    jobs.sweep()
    events.prune()
