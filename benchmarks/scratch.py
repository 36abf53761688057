"""Running Harken's services on an installation that is made for the purpose."""

import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from harken import home


def call(folder: Path, function: str, *arguments: object, **env: str) -> Any:
    """Call `module:function` in a new process, since Django can be set up only once in each."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_call, folder, function, arguments, env).result()


def worker() -> Callable[[], object]:
    """What does the jobs that are due in this process, training too, but draws no heatmaps."""
    from detection.alarms import EXPLAIN
    from feedback.checkups import examining, rounds
    from feedback.replaying import replays
    from feedback.versions import runs, training
    from harken.celery import app
    from plant import jobs

    app.loader.import_default_modules()
    jobs.HANDLERS[runs.TRAIN] = jobs.Handler(training.train, runs.fail)
    jobs.HANDLERS[rounds.EXAMINE] = jobs.Handler(examining.take_a_turn, None)
    return partial(jobs.drain, *jobs.HANDLERS.keys() - {EXPLAIN, replays.REFRESH})


def _call(folder: Path, function: str, arguments: tuple[object, ...], env: dict[str, str]) -> Any:
    os.environ.update({"HARKEN_HOME": str(folder), "DATABASE_URL": "", "REDIS_URL": "", **env})
    home.open_installation()
    module, name = function.split(":")
    return getattr(import_module(module), name)(*arguments)
