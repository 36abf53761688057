from detection import awaiting, readings, scoring
from feedback import (
    learning,
    overdue,  # noqa: F401
    replays,
    runs,
)
from plant import jobs

jobs.register(scoring.LEARN, learning.learn_captures)
jobs.register(awaiting.RESUME, learning.resume_photos)
jobs.register(readings.LEARN, learning.learn_readings)
jobs.register(runs.TRAIN, runs.supervise, runs.fail)
jobs.register(replays.REFRESH, replays.supervise)
