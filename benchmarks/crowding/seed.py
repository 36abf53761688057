"""A machine of each kind that goes through the real services, for the crowd to take after."""

from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from benchmarks import scratch
from connectors.models import Server
from detection import comments, exports
from detection.alarms import EXPLAIN
from detection.models import Alarm
from feedback.baselines import rebaselining
from feedback.checkups import examining
from feedback.imports import importing, log_imports, table_imports
from feedback.models import DatasetImport, Log, Rebaseline
from feedback.versions import runs
from ml_core.examples import NORMAL, Example
from ml_core.results import Kind
from plant import captures, imports, jobs, people, readings, repairs
from plant.models import Import, Machine, Role, User
from tests import photos, sounds
from tests import readings as tables

PASSWORD = "a crowded plant"
NAMES = {Kind.SENSORS: "pump", Kind.SOUND: "fan", Kind.PHOTO: "camera"}


def commission() -> None:
    """Each has a baseline, an explained alarm and a candidate. There is a login for each role."""
    admin = [people.add(role.value, role, PASSWORD) for role in Role][-1]
    work, folder = scratch.worker(), settings.SCRATCH_DIR / "seed"
    tables.Clock.set()
    _teach(folder, range(12), ago_s=86_400)
    work()
    pump, fan, camera = (Machine.objects.get(name=name) for name in NAMES.values())
    readings.receive(pump, tables.pump(tables.ago(300), 290, fault="imbalance"))
    for machine, files, make in ((fan, sounds, sounds.faulty), (camera, photos, photos.stained)):
        for path in files.write(folder, make, range(100, 103)):
            captures.receive(machine, path, name=path.name)
    _teach(folder, range(12, 16), ago_s=80_000)
    for kind in Kind:
        runs.start(kind, by=admin)
    exports.of(fan.deployments.get())
    work()
    _bring_files(folder, admin)
    _propose(pump, fan, admin)
    work()
    examining.take_a_turn()
    jobs.drain(EXPLAIN)


def _teach(folder: Path, seeds: range, ago_s: int) -> None:
    def examples(kind: Kind, *paths: Path) -> list[Example]:
        return [Example(path.name, path, NAMES[kind], (NORMAL,), path.name) for path in paths]

    table = tables.write(folder / f"pump-{ago_s}.csv", tables.pump(tables.ago(ago_s), 1500))
    table_imports.import_files(examples(Kind.SENSORS, table))
    for kind, files, make in (
        (Kind.SOUND, sounds, sounds.healthy),
        (Kind.PHOTO, photos, photos.good),
    ):
        importing.import_examples(examples(kind, *files.write(folder, make, seeds)), by=None)


def _bring_files(folder: Path, admin: User) -> None:
    """For the pages that exist only once something has been uploaded or entered."""
    stop = timezone.now() - timedelta(hours=1)
    (log := folder / "stops.csv").write_text(f"start\n{stop:%Y-%m-%d %H:%M}\n")
    log_imports.begin(Log(timezone="UTC"), log, by=admin)
    table = tables.write(folder / "history.csv", tables.pump(tables.ago(10**6), 10_000))
    imports.begin(Import(timezone="UTC", machine_name="pump"), table, by=admin)
    DatasetImport.objects.create(by=admin, status=DatasetImport.Status.DONE)
    [photo] = photos.write(folder, photos.good, [0])
    comments.add(Alarm.objects.earliest("id"), by=admin, text="", photo=photo)
    Server.objects.create(name="PLC")


def _propose(pump: Machine, fan: Machine, admin: User) -> None:
    """New baselines: with a minute struck out, and after a repair, whose spectra are made up."""
    start = pump.labels.healthy().earliest("start").start
    span = {"start": start, "end": start + timedelta(minutes=1)}
    rebaselining.propose(pump, Kind.SENSORS, Rebaseline.Reason.STRIKE, by=admin, **span)
    repair = repairs.log(fan, by=admin, note="New belt.")
    rebaselining.propose(fan, Kind.SOUND, Rebaseline.Reason.REPAIR, by=admin, repair=repair)
    hz = list(range(20, 8000, 20))
    spectrum = [[db] * len(hz) for db in (-60, -50, -40)]
    fan.rebaselines.update(contrast={"hz": hz, "old": spectrum, "new": spectrum})
