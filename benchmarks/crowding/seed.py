"""A few machines that go through the real services, for the crowd to take after."""

import time

from django.conf import settings
from PIL import Image

from benchmarks import scratch
from detection.alarms import EXPLAIN
from detection.models import ModelVersion
from feedback.imports import importing, log_imports, table_imports
from feedback.models import Log, TrainingRun
from ml_core.examples import NORMAL, Example
from ml_core.photos import simulator
from ml_core.results import Kind
from plant import captures, files, jobs, people, readings
from plant.models import Capture, Machine, Role, User
from tests import readings as tables
from tests import sounds

PASSWORD = "a crowded plant"


def commission() -> list[User]:
    """A fan and a pump, each with a baseline and an explained alarm, and a login for each role."""
    logins = [people.add(role.value, role, PASSWORD) for role in Role]
    work, folder = scratch.worker(), settings.SCRATCH_DIR / "seed"
    clips = sounds.write(folder, sounds.healthy, range(30))
    importing.import_examples(
        [Example(p.name, p, "fan", (NORMAL,), p.name) for p in clips], by=None
    )
    tables.Clock.set()
    table = tables.write(folder / "pump.csv", tables.pump(tables.ago(86_400), 1500))
    table_imports.import_files([Example(table.name, table, "pump", (NORMAL,), table.name)])
    (log := folder / "stops.csv").write_text(f"start\n{time.strftime('%Y-%m-%d')} 00:00\n")
    log_imports.begin(Log(timezone="UTC"), log, by=logins[-1])
    work()
    fan, pump = (Machine.objects.get(name=name) for name in ("fan", "pump"))
    for path in sounds.write(folder, sounds.faulty, range(100, 103)):
        captures.receive(fan, path, name=path.name)
    readings.receive(pump, tables.pump(tables.ago(300), 290, fault="imbalance"))
    work()
    jobs.drain(EXPLAIN)
    return logins


def versions() -> dict[str, int]:
    """By kind. That of photos is only a record, so that no network's weights are needed."""
    photos = ModelVersion.objects.create(kind=Kind.PHOTO, folder_name="none", miss_cost=10)
    TrainingRun.objects.create(kind=Kind.PHOTO, status=TrainingRun.Status.DONE, version=photos)
    return dict(ModelVersion.objects.values_list("kind", "id"))


def digests() -> dict[str, str]:
    """Of the one file that the crowd's captures of a kind share."""
    path = settings.SCRATCH_DIR / "seed/part.png"
    Image.fromarray(simulator.simulate(0).pixels).save(path)
    files.keep(path, photo := files.digest(path))
    return {Kind.PHOTO: photo, Kind.SOUND: Capture.objects.latest("id").sha256}
