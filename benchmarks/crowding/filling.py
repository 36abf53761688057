"""A simulated year of a plant: its machines, and their predictions."""

import time
from datetime import timedelta

import numpy as np
from django.utils import timezone

from benchmarks.crowding import bulk, episodes, feeds, seed
from benchmarks.crowding.bulk import insert, times, where
from benchmarks.crowding.episodes import Episodes, Plant
from detection.models import Alarm, Deployment, Feed, ModelVersion, Prediction
from feedback.models import Checkup, Doubt, Label, SpotCheck, TrainingRun
from feedback.reviewing import misses
from ml_core.results import Kind, Verdict
from plant.models import Capture, Channel, Machine, User

MACHINES, READING_DAYS = 50, 3  # of the usual plant
AREAS, PEOPLE, LEARNING = 12, 30, 5
TICKS, ALARMS = 10_000, 200  # of each machine, which has a prediction at each tick
YEAR_S = 365 * 86_400
KINDS = np.array([Kind.SENSORS] * 8 + [Kind.SOUND, Kind.PHOTO]).astype(object)
BUSIEST = {KINDS[n]: f"{seed.NAMES[KINDS[n]]}-{n:03}" for n in episodes.FIRSTS}
WINDOW_S = 3


def fill(scale: int) -> None:
    """With so many times the usual machines, and the usual days of readings."""
    random = np.random.default_rng(0)
    with bulk.unindexed():
        plant = _plant(scale * MACHINES)
        alarms = Episodes.drawn(plant, ALARMS * len(plant.machines), random)
        episodes.write(plant, alarms, *_predictions(plant, alarms, random), random)
        feeds.write(plant, scale * READING_DAYS, random)
        for run in TrainingRun.objects.filter(first_baseline=False, rebaseline=None):
            labels = Label.objects.filter(kind=run.kind, source=Label.Source.REVIEW)
            insert(TrainingRun.learned.through, label=bulk.ids_of(labels), trainingrun=run.id)
        for checkup in Checkup.objects.all():
            alike = Deployment.objects.filter(version=checkup.version_id, checkup=None)
            insert(Checkup, **bulk.fields_of(checkup) | {"deployment": bulk.ids_of(alike)})
    _ask_questions(scale)


def _plant(count: int) -> Plant:
    versions, numbers = dict(Deployment.objects.values_list("kind", "version")), np.arange(count)
    kinds = KINDS[numbers % len(KINDS)]
    types = np.array([seed.NAMES[kind] for kind in kinds])
    names = np.char.add(types, np.char.mod("-%03d", numbers))
    areas = np.char.mod("Hall %02d", numbers * AREAS // count + 1)
    plant = Plant(
        machines=insert(Machine, name=names, type=types, area=areas, simulated=True),
        kinds=kinds,
        versions=np.array([versions[kind] for kind in kinds]),
        people=insert(User, username=np.char.mod("person-%02d", np.arange(PEOPLE)), password="!"),
        ticks_s=np.linspace(-YEAR_S, -600, TICKS).round() + int(time.time()),
    )
    machines, live = plant.machines, slice(-LEARNING)
    insert(Deployment, machine=machines[live], kind=kinds[live], version=plant.versions[live])
    for kind, id in ModelVersion.objects.filter(run__rebaseline=None).values_list("kind", "id"):
        insert(ModelVersion.machines.through, machine=machines[kinds == kind], modelversion=id)
    latest = times(np.full(count, plant.ticks_s[-1]))
    trend = (0.4 + 0.1 * np.sin(np.arange(60))).tolist()
    well = {"latest_verdict": Verdict.NORMAL, "trend": trend, "threshold": 1}
    insert(Feed, machine=machines, kind=kinds, latest_at=latest, judged_to=latest, **well)
    for name, key in list(Channel.objects.values_list("name", "key")):
        insert(Channel, machine=machines[kinds == Kind.SENSORS], name=name, key=key)
    return plant


def _predictions(
    plant: Plant, alarms: Episodes, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """In time order. Gives the ids of each alarm's trigger, and of its capture or else 0."""
    count = len(plant.machines)
    digests = dict(Alarm.objects.values_list("kind", "shown__capture__sha256"))
    tick, machine = np.divmod(np.arange(TICKS * count), count)
    faults = ~alarms.of_data
    places = (alarms.tick[:, None] - np.arange(episodes.EVIDENCE)) * count
    places += alarms.machine[:, None]
    alarm = np.zeros(len(tick), int)
    alarm[places[faults]] = bulk.next_ids(Alarm, len(faults))[faults, None]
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
        folded=0,
    )
    return ids[places[:, 0]], capture[places[:, 0]]


def _ask_questions(scale: int) -> None:
    """Missed faults, spot checks, questions of the teach queue, and labels in doubt."""
    now, admin = timezone.now(), User.objects.get(username="admin")
    for kind, name in BUSIEST.items():
        machine = Machine.objects.get(name=name)
        span = {"start": now - timedelta(hours=8), "end": now - timedelta(hours=6)}
        photos = misses.photos_of(machine, misses.checked(**span))
        misses.report(machine, by=admin, note=kind, photos=list(photos), **span)
        for n, verdict in enumerate(machine.predictions.filter(alarm=None)[: 1 + 3 * scale]):
            asked = {"why": "novel", "worth": n} if n else {}
            SpotCheck.objects.create(machine=machine, prediction=verdict, **asked)
    labels = Label.objects.filter(source=Label.Source.REVIEW).select_related("review")
    for label in labels.order_by("-id")[: 5 * scale]:
        shown = label.review and label.review.seen_through
        Doubt.objects.create(label=label, instead=["normal"], strength=1, shown_id=shown)
