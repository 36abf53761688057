from detection.scoring import LEARN
from feedback import learning, runs
from plant import jobs

jobs.register(LEARN, learning.learn)
jobs.register(runs.TRAIN, runs.supervise, runs.fail)
