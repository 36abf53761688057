from detection.alarms import EXPLAIN
from explain import explanations
from plant import jobs

jobs.register(EXPLAIN, explanations.compute, explanations.give_up)
