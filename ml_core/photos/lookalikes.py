"""Groups of photos that may show the same part. Split up, they would make any limit too tight."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from ml_core.examples import MIN_HEALTHY
from ml_core.holdout import MIN_EPISODES

GOOD_SIZE, OTHER_SIZE = 6, 2  # of a group, on average; a rare fault cannot spare more


def groups(looks: np.ndarray, episodes: np.ndarray, good: np.ndarray) -> np.ndarray:
    """A number for each of (photo, feature). Good photos and the others never share one."""
    numbers = np.zeros(len(looks), int)
    for members, size in ((good, GOOD_SIZE), (~good, OTHER_SIZE)):
        if members.any():
            numbers[members] = numbers.max() + _clusters(looks[members], episodes[members], size)
    return numbers


def _clusters(looks: np.ndarray, episodes: np.ndarray, size: int) -> np.ndarray:
    if len(looks) == 1:
        return np.ones(1, int)
    looks = looks.astype(float)
    for episode in np.unique(episodes):
        members = episodes == episode
        if members.sum() * MIN_EPISODES <= len(looks):  # a larger one leaves too little behind
            looks[members] = looks[members].mean(axis=0)
    found = fcluster(ward(looks), max(len(looks) // size, MIN_HEALTHY), "maxclust")
    return found if found.max() > 1 else 1 + np.arange(len(looks))  # something must be held out
