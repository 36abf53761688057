"""The CNN-Transformer at its published size: whole on a GPU, and cut short without one."""

from itertools import islice
from pathlib import Path

import numpy as np
import torch

from benchmarks import report
from benchmarks.sound import clips, compared, networks
from ml_core.examples import NORMAL
from ml_core.sound.network import CnnTransformer
from ml_core.sound.presets import COMPACT, FULL_SIZE

CPU_EPOCHS, CPU_STEPS = 10, 100  # whichever comes first; a step takes seconds


def run(data: Path) -> None:
    whole = torch.cuda.is_available()
    caps = {} if whole else {"epochs": CPU_EPOCHS, "max_steps": CPU_STEPS}
    found: dict[str, list] = {"full size": [], "compact, not capped": []}
    for training, test in islice(clips.mimii_folds(data), None if whole else 1):
        faulty = np.array([example.labels != (NORMAL,) for example in test])
        for runs, preset, changes in zip(
            found.values(), (FULL_SIZE, COMPACT), (caps, {}), strict=True
        ):
            margins = networks.Fold(training, test, preset).margins(CnnTransformer, 0, **changes)
            runs.append(compared.measures(margins, faulty))
    capped = f"on the first fold only, capped at {CPU_EPOCHS} of {FULL_SIZE.epochs} epochs"
    report.table(
        f"The network alone, {'on every fold' if whole else capped + ' for want of a GPU'}",
        ["", *compared.MEASURES],
        ([name, *compared.said(np.mean(runs, axis=0))] for name, runs in found.items()),
    )
