from celery import shared_task, signals

from plant import compaction, events, imports, jobs, readings, timings

jobs.register(imports.READ, imports.read_upload, imports.refuse)
jobs.register(imports.SURVEY, imports.survey, imports.do_without_survey)
jobs.register(compaction.COMPACT, compaction.compact)
signals.worker_ready.connect(lambda **_: timings.keep_sharing(), weak=False)


@shared_task(name="chores.sweep")
def sweep() -> None:
    jobs.sweep()
    readings.stop_waiting()
    events.prune()


@shared_task(name="chores.tidy")
def tidy() -> None:
    compaction.find_work()
    imports.discard_abandoned()
