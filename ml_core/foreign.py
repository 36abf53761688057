"""Making a model from elsewhere fit to watch a plant."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from PIL import Image

from ml_core import model as models
from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.results import Kind
from ml_core.sound.reading import RATE_HZ
from ml_core.tables.table import US, Table


def load(folder: Path, name: str, device: str, scratch: Path) -> Any:
    """Only if it can score on each of its machines: a file may load, and still hold nonsense."""
    try:
        model = models.load(folder, device)
        if not all(isinstance(text, str) for text in [*model.notes, *model.faults, model.dataset]):
            raise TypeError("its notes and names must be text")
        for machine in model.machines:
            found = model.predict(machine, _sample(model, machine, scratch))
            if not all(each.score is None or math.isfinite(each.score) for each in found):
                raise ValueError("its scores must be numbers")
    except Refusal as refusal:
        raise Refusal(str(refusal).replace(str(folder), name)) from refusal
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
        StopIteration,
    ) as error:
        raise Refusal(_("%(name)s: this model is damaged.") % {"name": name}) from error
    return model


def rehome(model: Any, keep: Callable[[str, Path], str], scratch: Path) -> None:
    """Its healthy examples have ids that mean nothing here, or something else.

    A clip can be played only from a file, so `keep(machine, file)` stores it and gives its new id.
    """
    machines = model.detector.machines
    for machine, own in machines.items():
        if model.kind == Kind.SOUND:
            samples = own.typical.samples
            soundfile.write(file := scratch / "healthy.wav", samples, RATE_HZ, "PCM_32")
            span = (0.0, len(samples) / RATE_HZ)
            typical = replace(own.typical, id=keep(machine, file), span=span)
            machines[machine] = replace(own, typical=typical)
        elif model.kind == Kind.PHOTO:
            own.gallery.prints[:] = [each._replace(id="") for each in own.gallery.prints]


def _sample(model: Any, machine: str, scratch: Path) -> Any:
    """Data of the kind that it takes, from what it keeps of the machine's health."""
    own = model.detector.machines[machine]
    if model.kind == Kind.SOUND:
        soundfile.write(file := scratch / "sample.wav", own.typical.samples, RATE_HZ, "FLOAT")
        return file
    if model.kind == Kind.PHOTO:
        Image.fromarray(own.gallery.prints[0].pixels()).save(file := scratch / "sample.png")
        return file
    rows, (low, high) = 2 * own.window, own.bounds
    values = low + (high - low) * np.random.default_rng(0).random((rows, len(own.channels)))
    return Table(np.arange(rows) * own.step_s * US, own.channels, values)
