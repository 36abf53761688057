"""SHAP values of any score over a grid of cells, by shap's Partition explainer.

It needs no gradient, so it explains a baseline as well as a network, and its values sum exactly.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np

from ml_core.results import Attribution

# Compiling shap's few loops takes four seconds in each process, and saves 1% of that per heatmap.
_config: Any = numba.config  # its settings are made as it loads
_usual, _config.DISABLE_JIT = _config.DISABLE_JIT, True
import shap  # noqa: E402

_config.DISABLE_JIT = _usual

# (coalition, row, column), how much of each cell is the window's own, not a healthy one -> scores
Game = Callable[[np.ndarray], np.ndarray]

BATCH = 32


def attribute(
    game: Game,
    shape: tuple[int, int],
    evaluations: int,
    seed: int,
    *,
    columns_first: bool = False,
    in_blocks: bool = False,
) -> tuple[float, np.ndarray]:
    """The score with every cell healthy, and each cell's share of the rest, as (row, column)."""
    base, values = _shares(game, shape, evaluations, seed, columns_first, in_blocks)
    return base.item(), values.reshape(shape)


def attribute_faults(
    game: Callable[[np.ndarray], Mapping[str, np.ndarray]],
    faults: Sequence[str],
    shape: tuple[int, int],
    evaluations: int,
    seed: int,
    *,
    columns_first: bool = False,
    in_blocks: bool = False,
) -> dict[str, Attribution]:
    """For a game that gives finite log odds by class. All faults share one set of evaluations."""
    if not faults:
        return {}

    def together(coalitions: np.ndarray) -> np.ndarray:
        log_odds = game(coalitions)
        return np.column_stack([log_odds[name] for name in faults]).astype(float)

    bases, values = _shares(together, shape, evaluations, seed, columns_first, in_blocks)
    (outputs,) = together(np.ones((1, *shape), bool))
    return {
        name: Attribution(float(bases[each]), float(outputs[each]), values[..., each])
        for each, name in enumerate(faults)
    }


def _shares(
    game: Game,
    shape: tuple[int, int],
    evaluations: int,
    seed: int,
    columns_first: bool,
    in_blocks: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """(output,) and (row, column, output), for a game of one output or several."""
    if shape == (1, 1):  # shap needs something to halve
        base, whole = game(np.array([False, True]).reshape(2, 1, 1))
        return np.ravel(base), np.reshape(whole - base, (1, 1, -1))
    cells = np.arange(shape[0] * shape[1]).reshape(shape)
    masker = _Coalitions(_halvings(cells.T if columns_first else cells, in_blocks))
    explainer = shap.PartitionExplainer(lambda masks: game(masks.reshape(-1, *shape)), masker)
    with _seeded(seed):
        found = explainer(
            cells.reshape(1, -1), max_evals=evaluations, batch_size=BATCH, silent=True
        )
    return np.ravel(found.base_values), found.values.reshape(*shape, -1)


class _Coalitions(shap.maskers.Masker):
    """Hands each coalition on as it is, so that the game can mix a whole batch at once."""

    immutable_outputs = True

    def __init__(self, clustering: np.ndarray) -> None:
        self.clustering = clustering
        self.shape = (1, len(clustering) + 1)

    def __call__(self, mask: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray]:
        return (mask[None],)


def is_brief(game: Game, shape: tuple[int, int]) -> bool:
    """Whether a few columns hold the cause, so that the budget should go to when before where."""
    rows, columns = shape
    coalitions = np.vstack([np.eye(columns), np.zeros(columns), np.ones(columns)]).astype(bool)
    *alone, none, whole = game(coalitions[:, None, :].repeat(rows, axis=1))
    rises = np.sort(np.abs(np.array(alone) - none))
    return bool(rises[-3:].sum() > max(0.7 * rises.sum(), 0.5 * abs(whole - none)))


def _halvings(cells: np.ndarray, in_blocks: bool = False) -> np.ndarray:
    """A scipy linkage that halves the first axis down to single lines, and then each line.

    `in_blocks` it halves the longer side instead, as suits a picture.
    """
    linkage: list[tuple[int, int, int, int]] = []

    def node(block: np.ndarray) -> int:
        if block.size == 1:
            return block.item()
        across = len(block) < block.shape[1] if in_blocks else len(block) == 1
        left, right = map(node, np.array_split(block, 2, axis=int(across)))
        linkage.append((left, right, block.size, block.size))
        return cells.size + len(linkage) - 1

    node(cells)
    return np.array(linkage, float)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """shap breaks ties with numpy's global generator."""
    state = np.random.get_state()
    np.random.seed(seed % 2**32)
    try:
        yield
    finally:
        np.random.set_state(state)
