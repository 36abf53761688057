"""`python -m tests.stored.make` saves a small, simulated installation as this version stores it.

Every later version must open what it writes, so a released version's files are never made again.
"""

import io
import json
import lzma
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

from benchmarks import scratch
from harken import __version__
from tests import photos, readings, sounds
from tests.stored import facts

PASSWORD = "a long password"


def main():
    backup = facts.FOLDER / f"{__version__}.tar.xz"
    with TemporaryDirectory() as folder:
        settings = {"HARKEN_FILES_URL": "", "HARKEN_SECRET_KEY": "", "HARKEN_TIME_ZONE": "UTC"}
        scratch.call(Path(folder), "tests.stored.make:fill_and_save", backup, **settings)
    print(f"{backup}: {backup.stat().st_size:,} bytes")


def fill_and_save(backup):
    from django.conf import settings

    from harken.backups import saving
    from plant import people
    from plant.models import Role

    readings.Clock.set()
    team = {role.value: people.add(role.value, role, PASSWORD) for role in Role}
    with facts.worker() as work:
        listen(team, settings.SCRATCH_DIR, work)
        measure(team, settings.SCRATCH_DIR, work)
    token = people.issue_token(team["admin"])
    known = {"token": token, "password": PASSWORD, "shown": facts.shown(token)}
    saving.save(plain := settings.SCRATCH_DIR / "backup", lambda *_progress: None)
    known["judged"] = facts.judged(token)
    healthy, faulty, *windows = known["judged"]["verdicts"]
    assert healthy == "normal" != faulty
    assert {"normal", "unknown"} <= set(windows)
    facts.beside(backup).write_text(json.dumps(known, separators=(",", ":")) + "\n")
    backup.write_bytes(lzma.compress(plain.read_bytes(), preset=9))


def listen(team, folder, work):
    """A fan with a confirmed fault, a comment with a photo, and two versions; and a camera."""
    from detection import comments
    from feedback.imports import importing
    from feedback.reviewing import reviews
    from feedback.versions import promotion, runs
    from ml_core.examples import Example
    from plant import captures, machines

    def clip(seed, fault=None):
        file = io.BytesIO()
        samples = sounds.samples(seed, fault)[: 2 * sounds.RATE_HZ]
        soundfile.write(file, samples, sounds.RATE_HZ, format="OGG", compression_level=1)
        (path := folder / f"simulated-{seed}.ogg").write_bytes(file.getvalue())
        return path

    fan = machines.add(machines.described(facts.FAN, simulated=True), by=None)
    healthy = [Example(p.name, p, fan.name, ("normal",), p.name) for p in map(clip, range(9))]
    importing.import_examples(healthy, by=None)
    work()
    for seed, fault in enumerate([None, None, *[sounds.FAULT] * 3], 100):
        at = datetime.fromtimestamp(readings.ago(120 - (seed - 100) * 10), UTC)
        captures.receive(fan, path := clip(seed, fault), name=path.name, recorded_at=at)
        work()
    alarm = fan.alarms.get()
    (photo := folder / "simulated.jpg").write_bytes(photos.encoded(photos.part(0).resize((96, 96))))
    comments.add(alarm, by=team["operator"], text="Lager prüfen, 펌프", photo=photo, name="a.jpg")
    camera = machines.add(machines.described("simulated camera", simulated=True), by=None)
    captures.receive(camera, photo, name=photo.name)
    reviews.submit(alarm, by=team["operator"], decision="confirm", faults=[sounds.FAULT])
    run = runs.start("sound", by=team["admin"])
    work()
    run.refresh_from_db()
    promotion.promote(run.version, by=team["admin"], reason="To have one to roll back to.")
    work()


def measure(team, folder, work):
    """A pump with imported, packed and loose readings, folded verdicts, and an overridden alarm."""
    from feedback.imports import table_imports
    from feedback.retention import folding
    from feedback.reviewing import reviews
    from ml_core.examples import Example
    from plant import compaction, machines
    from plant import readings as service

    pump = machines.add(machines.described(facts.PUMP, simulated=True), by=None)
    path = readings.write(folder / "simulated.csv", readings.pump(readings.ago(86_400), 900))
    history = Example(path.name, path, pump.name, ("normal",), path.name)
    table_imports.import_files([history], context=[readings.SPEED])
    work()
    path = readings.write(folder / "later.csv", readings.pump(readings.ago(43_200), 300))
    table_imports.import_files([Example(path.name, path, pump.name, (), path.name)])
    service.receive(pump, readings.pump(readings.ago(480), 240))
    work()
    compaction.compact(pump.id)
    service.receive(pump, readings.pump(readings.ago(240), 240, fault="imbalance"))
    work()
    answer = {"decision": "override", "reason": "A simulated knock."}
    review = reviews.submit(pump.alarms.get(), by=team["operator"], **answer)
    reviews.approve(review, by=team["supervisor"])
    folding.fold(pump.id)
    assert pump.predictions.filter(folded__gt=0).exists()
    work()


if __name__ == "__main__":
    main()
