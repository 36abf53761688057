"""The small network on top of the frozen backbone: one dense layer, and a logit for each class."""

from dataclasses import dataclass

import numpy as np

TOP = 2  # the patches that speak for a photo


@dataclass(frozen=True)
class Head:
    """Its first output is for anything amiss; with the sign turned, that is `normal`'s logit."""

    by_patch: bool  # whether it reads each patch and heeds the worst, or reads their mean
    first: np.ndarray  # (hidden, feature)
    first_bias: np.ndarray
    second: np.ndarray  # (output, hidden)
    second_bias: np.ndarray
    boost: np.ndarray  # (output,): the class weights that it was trained with

    def cells(self, features: np.ndarray, hints: np.ndarray) -> np.ndarray:
        """(patch, channel): as far as it gets without joining patches.

        `features` are (patch, feature), and `hints` (patch,) are the baseline's say, as logits.
        """
        hidden = features @ self.first.T + self.first_bias
        return self._second_layer(hidden) + hints[:, None] if self.by_patch else hidden

    def logits(self, cells: np.ndarray) -> np.ndarray:
        """(case, output) of (case, patch, channel), with the class weights still in them."""
        if self.by_patch:
            joined = np.partition(cells, -TOP, axis=1)[:, -TOP:].mean(axis=1)
        else:
            joined = self._second_layer(cells.mean(axis=1))
        return joined * signs(len(self.boost))

    def _second_layer(self, hidden: np.ndarray) -> np.ndarray:
        return np.maximum(hidden, 0) @ self.second.T + self.second_bias


def signs(outputs: int) -> np.ndarray:
    return np.array([-1] + [1] * (outputs - 1), np.float32)
