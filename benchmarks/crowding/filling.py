"""A simulated year of a large plant: its machines, and their predictions."""

import time

import numpy as np

from benchmarks.crowding import bulk, episodes, seed
from benchmarks.crowding.bulk import insert, times, where
from benchmarks.crowding.episodes import Episodes, Plant
from detection.models import Alarm, Deployment, Feed, ModelVersion, Prediction
from ml_core.results import Kind, Verdict
from plant.models import AuditEntry, Capture, Channel, Machine, User

MACHINES, AREAS, PEOPLE, LEARNING = 500, 12, 30, 5
TICKS, ALARMS = 10_000, 100_000  # each machine has a prediction at each tick
YEAR_S = 365 * 86_400
KINDS = np.array([Kind.SENSORS] * 8 + [Kind.SOUND, Kind.PHOTO]).astype(object)
TYPES = {Kind.SENSORS: "pump", Kind.SOUND: "fan", Kind.PHOTO: "camera"}
WINDOW_S = 3


def fill() -> str:
    """Says what the installation then holds."""
    seed.commission()
    random, versions, digests = np.random.default_rng(0), seed.versions(), seed.digests()
    with bulk.unindexed():
        plant = _plant(versions)
        alarms = Episodes.drawn(plant, ALARMS, random)
        triggers, captures = _predictions(plant, alarms, digests, random)
        episodes.write(plant, alarms, triggers, captures, random)
    counts = [model.objects.count() for model in (Machine, Alarm, Prediction, AuditEntry)]
    return "{:,} machines, {:,} alarms, {:,} predictions and {:,} audit entries".format(*counts)


def _plant(versions: dict[str, int]) -> Plant:
    numbers = np.arange(MACHINES)
    kinds = KINDS[numbers % len(KINDS)]
    types = np.array([TYPES[kind] for kind in kinds])
    names = np.char.add(types, np.char.mod("-%03d", numbers))
    areas = np.char.mod("Hall %02d", numbers * AREAS // MACHINES + 1)
    plant = Plant(
        machines=insert(Machine, name=names, type=types, area=areas, simulated=True),
        kinds=kinds,
        versions=np.array([versions[kind] for kind in kinds]),
        people=insert(User, username=np.char.mod("person-%02d", np.arange(PEOPLE)), password="!"),
        ticks_s=np.linspace(-YEAR_S, -600, TICKS).round() + int(time.time()),
    )
    machines, live = plant.machines, slice(-LEARNING)
    insert(Deployment, machine=machines[live], kind=kinds[live], version=plant.versions[live])
    insert(ModelVersion.machines.through, machine=machines, modelversion=plant.versions)
    latest = times(np.full(MACHINES, plant.ticks_s[-1]))
    trend = (0.4 + 0.1 * np.sin(np.arange(60))).tolist()
    well = {"latest_verdict": Verdict.NORMAL, "trend": trend, "threshold": 1}
    insert(Feed, machine=machines, kind=kinds, latest_at=latest, judged_to=latest, **well)
    for name, key in list(Channel.objects.values_list("name", "key")):
        insert(Channel, machine=machines[kinds == Kind.SENSORS], name=name, key=key)
    return plant


def _predictions(
    plant: Plant, alarms: Episodes, digests: dict[str, str], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """In time order. Gives the ids of each alarm's trigger, and of its capture or else 0."""
    tick, machine = np.divmod(np.arange(TICKS * MACHINES), MACHINES)
    faults = ~alarms.of_data
    places = (alarms.tick[:, None] - np.arange(episodes.EVIDENCE)) * MACHINES
    places += alarms.machine[:, None]
    alarm = np.zeros(len(tick), int)
    alarm[places[faults]] = bulk.next_ids(Alarm, ALARMS)[faults, None]
    score = random.uniform(0.1, 0.9, len(tick)) + (alarm > 0)
    verdict = np.array([Verdict.NORMAL, Verdict.UNKNOWN]).astype(object)[np.sign(alarm)]
    kind, end_s = plant.kinds[machine], plant.ticks_s[tick]
    start, end = times(plant.ticks_s - WINDOW_S)[tick], times(plant.ticks_s)[tick]

    captured, capture = kind != Kind.SENSORS, np.zeros(len(tick), int)
    length_s = np.where(kind == Kind.PHOTO, 0, WINDOW_S)
    # Labels on one file would dispute each other, so the evidence of past alarms has no file.
    sha256 = np.array([digests.get(k) for k in plant.kinds])[machine]
    past = places[faults & ~alarms.open].ravel()
    sha256[past] = np.char.mod("%064x", past)
    capture[captured] = insert(
        Capture,
        machine=plant.machines[machine[captured]],
        kind=kind[captured],
        sha256=sha256[captured],
        duration_s=length_s[captured],
        received_at=end[captured],
        recorded_at=start[captured],
        verdict=verdict[captured],
        score=score[captured],
        **{"source": Capture.Source.FEED, "status": Capture.Status.SCORED, "name": "simulated"},
        **{"timed": True, "usable_windows": 1},
    )
    ids = insert(
        Prediction,
        machine=plant.machines[machine],
        kind=kind,
        version=plant.versions[machine],
        capture=where(captured, capture),
        alarm=where(alarm > 0, alarm),
        start=start,
        end=end,
        start_s=np.where(captured, 0, end_s - WINDOW_S),
        end_s=np.where(captured, length_s, end_s),
        verdict=verdict,
        score=score,
        threshold=1,
    )
    return ids[places[:, 0]], capture[places[:, 0]]
