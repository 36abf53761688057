"""Playing the demo's machines through the same services that real ones use."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from threading import Thread

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from feedback.imports import importing
from harken.demo import cast, photos, readings, rigs
from ml_core.results import Kind
from plant import captures, machines
from plant.models import Machine

ROUND_S = 10  # each machine sends one clip a round
NEXT_FAULT = 24  # rounds from one machine's fault to the next machine's
FAULT_LASTS = 18
PAST_ROUNDS = 24
PAST_ROUND = timedelta(minutes=5)
PAST_FAULT = range(6, 9)


def run(data: Path | None) -> None:
    folder = data or settings.HOME / "simulated"
    restarted = Machine.objects.exists()
    if not data and not restarted:
        cast.simulate(folder)
    players, sensed = cast.of(folder, Kind.SOUND), rigs.of(data) if data else rigs.simulated()
    start_s = int(time.time())
    if not data and not restarted:
        _add_simulated([player.name for player in players], [rig.name for rig in sensed])
    taught = [replace(e, machine=player.name) for player in players for e in player.taught]
    plant = {m.name: m for m in importing.import_examples(taught, by=None).machines}
    if not restarted:
        readings.commission(sensed, start_s)
    Thread(target=_play_clips, args=[players, plant, restarted], daemon=True).start()
    Thread(target=photos.run, args=[data], daemon=True).start()
    readings.play(sensed, start_s, with_past=not restarted)


def _play_clips(players: Sequence[cast.Player], plant: dict[str, Machine], restarted: bool) -> None:
    if not players:
        return
    while Machine.objects.filter(id__in=[m.id for m in plant.values()], deployments=None).exists():
        time.sleep(0.2)

    # Faults take turns among the machines that have any, from a different type each time.
    fallible = [player for player in players if player.faulty]
    fallible = fallible[::2] + fallible[1::2]

    reels = {
        (player.name, faulty): itertools.cycle(player.faulty if faulty else player.healthy)
        for player in players
        for faulty in (False, True)
    }

    def play(player: cast.Player, faulty: bool, at: datetime) -> None:
        clip = next(reels[player.name, faulty])
        name = f"{clip.source.parent.name}/{clip.source.name}"
        captures.receive(plant[player.name], clip.source, name=name, recorded_at=at)

    now = timezone.now()
    for player in [] if restarted else players:
        for turn in range(PAST_ROUNDS):
            over = [player] == fallible[-1:] and turn in PAST_FAULT
            begun = [player] == fallible[:1] and turn >= PAST_ROUNDS - 1
            play(player, over or begun, now - (PAST_ROUNDS - turn) * PAST_ROUND)

    for turn in itertools.count():
        spell, into = divmod(turn, NEXT_FAULT)
        failing = fallible[spell % len(fallible)] if fallible and into < FAULT_LASTS else None
        for player in players:
            play(player, player is failing, timezone.now() - timedelta(seconds=ROUND_S))
            time.sleep(ROUND_S / len(players))


def _add_simulated(heard: Sequence[str], sensed: Sequence[str]) -> None:
    lines = {name: number % 2 + 1 for number, name in enumerate(heard)} | dict.fromkeys(sensed, 3)
    for name, line in lines.items():
        area = _("Simulated line %(number)d") % {"number": line}
        type = name.rpartition(" ")[0]
        machines.add(machines.described(name, type=type, area=area, simulated=True), by=None)
