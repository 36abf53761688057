"""What a second worker adds, on a backlog of the microphones' clips."""

import subprocess
import time
from pathlib import Path

import numpy as np

from benchmarks.scale import microphones
from benchmarks.scale.site import Site
from tests.live.installation import until

CLIPS, ROUNDS = 1500, 2
SCORERS = "select name from plant_worker where queues like ?"


def measure(site: Site, data: Path) -> dict[str, str]:
    harken, rates = site.harken, np.zeros((ROUNDS, 2))
    command = [*harken.command, "worker", "--queues", "score"]
    for turn in range(ROUNDS):
        rates[turn, 0] = _rate(site, data, 3 * turn)
        with subprocess.Popen(command, env=harken.env) as second:
            try:
                until(lambda: len(harken.ask(SCORERS, "%score%")) == 2)
                _rate(site, data, 3 * turn + 1)  # in which it loads the hundred models
                rates[turn, 1] = _rate(site, data, 3 * turn + 2)
            finally:
                second.terminate()
    gains = ", ".join(f"{two / one:.2f}" for one, two in rates)
    return {
        "clips a second, by one worker and by two": "{:.0f}, {:.0f}".format(*rates.mean(axis=0)),
        f"the second worker's gain, in {ROUNDS} rounds": gains,
    }


def pile_up(data: Path, folder: Path, batch: int) -> None:
    """In one transaction, so that none is scored until all wait."""
    from django.db import transaction

    from plant import captures, machines

    clips = [microphones.Clips.of(each).healthy for each in microphones.players(data)]
    with transaction.atomic():
        for number in range(CLIPS):
            place, turn = number % microphones.MACHINES, number // microphones.MACHINES
            own = clips[place % len(clips)]
            clip = microphones.Clips.marked(own[turn % len(own)])
            (path := folder / "clip.wav").write_bytes(clip[:-8] + bytes([batch]) + clip[-7:])
            captures.receive(machines.find(microphones.name(place)), path, name=path.name)


def _rate(site: Site, data: Path, batch: int) -> float:
    def waiting() -> int:
        return site.harken.ask("select count(*) from plant_job where task = 'score.capture'")[0][0]

    site.call(pile_up, data, site.harken.folder, batch)
    until(lambda: waiting() < CLIPS - 2 * microphones.MACHINES)
    count, started = waiting(), time.perf_counter()
    while (left := waiting()) > microphones.MACHINES:
        time.sleep(0.5)
    rate = (count - left) / (time.perf_counter() - started)
    until(lambda: not waiting())
    return rate
