"""What people and devices send. An admin and an operator share each errand."""

import time
from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile as File
from django.utils import timezone

from benchmarks.crowding import seed
from benchmarks.crowding.filling import BUSIEST
from benchmarks.crowding.visitor import Visitor
from detection.models import Alarm, ModelVersion
from feedback.models import Doubt, Rebaseline, SpotCheck
from feedback.versions import exporting
from ml_core import archives
from ml_core.results import Kind
from ml_core.sound import exported
from plant.models import FaultType, Import, Machine
from tests import photos, readings, sounds

API = "/api/v1"
PUMP, FAN = BUSIEST[Kind.SENSORS], BUSIEST[Kind.SOUND]
WHY = {"reason": "Washdown."}


def send_data(admin: Visitor, operator: Visitor) -> None:
    for kind, content in ((Kind.SOUND, sounds.healthy(1000)), (Kind.PHOTO, photos.good(1000))):
        operator.post(f"{API}/captures/", kind, machine=BUSIEST[kind], file=File("a", content))
        operator.post("/upload/", kind, machine=seed.NAMES[kind], files=File("a", content))
    readings.Clock.set()
    for count in (10, 1000):
        rows = readings.records(readings.pump(readings.ago(count), count))
        operator.post(f"{API}/readings/", f"{count:,} rows", machine=PUMP, rows=rows)


def call_as_an_agent(admin: Visitor, operator: Visitor) -> None:
    agent = {"machine": "fan", "release": "0", "code": exported.fingerprint()}
    first = admin.post(f"{API}/agent/reports/", "no verdict", clock_s=time.time(), **agent)
    live = first.json()["assignment"]["live"]
    said = {"verdict": "normal", "score": 0.5, "threshold": 1} | live
    clips = [
        {"id": f"{n:032x}", "name": "a", "recorded_s": time.time() - 30 + 3 * n, "duration_s": 3}
        for n in range(3)
    ]
    agent["verdicts"] = [clip | said for clip in clips]
    admin.post(f"{API}/agent/reports/", "3 verdicts", clock_s=time.time(), **agent)
    admin.post(f"{API}/agent/sounds/", machine="fan", file=File("a", sounds.healthy(7)), **clips[0])


def import_files(admin: Visitor, operator: Visitor) -> None:
    for kind, make in ((Kind.SOUND, sounds.healthy), (Kind.PHOTO, photos.good)):
        files = [File(str(n), make(n)) for n in range(200, 210)]
        machine = BUSIEST[kind]
        admin.post("/import/", f"{kind}, 10 files", machine=machine, content="healthy", files=files)
    table = File("a.csv", b"start,speed\n2024-01-31 10:00,1\n")
    admin.post("/import/readings/", machine=PUMP, timezone="UTC", files=table)
    table.seek(0)
    admin.post("/import/logs/", timezone="UTC", files=table)
    ready = Import.objects.get(status=Import.Status.READY)
    channels = {f"channel-{n}": name for n, (name, _unit) in enumerate(ready.units)}
    url = f"/import/readings/{ready.id}/"
    admin.post(url, "accept", action="accept", content="healthy", **channels)
    admin.post(url, "undo", action="undo")
    version = ModelVersion.objects.filter(kind=Kind.SOUND).earliest("id")
    for route, entries in (
        ("model-versions", exporting.version(version, by=None)),
        ("datasets", exporting.learned(version, by=None)),
    ):
        admin.post(f"{API}/{route}/", file=File("a.zip", b"".join(archives.zipped(entries))))


def handle_an_alarm(admin: Visitor, operator: Visitor) -> None:
    url = f"{API}/alarms/{_alarm(Kind.SENSORS)}"
    operator.post(f"{url}/acknowledge/")
    operator.post(f"{url}/assign/", to="admin")
    operator.post(f"{url}/comment/", text="It rattles.")
    operator.post(f"{url}/shelve/", **WHY)
    operator.post(f"{url}/unshelve/")
    review = operator.post(f"{url}/reviews/", "confirm", decision="confirm").json()["id"]
    admin.post(f"{url}/close/", cause="nothing", note="Nothing was found.")
    admin.post(f"{API}/reviews/{review}/reinstate/", note="It was real.")


def answer_alarms(admin: Visitor, operator: Visitor) -> None:
    for kind in Kind:
        alarm = _alarm(kind)
        for who, steps in (
            (operator, ["take-back"]),
            (admin, ["return"]),
            (admin, ["approve", "withdraw"]),
        ):
            url = f"{API}/alarms/{alarm}/reviews/"
            review = operator.post(url, f"override, {kind}", decision="override", **WHY).json()
            for step in steps:
                who.post(f"{API}/reviews/{review['id']}/{step}/", kind, note="Looked at.")
        answer = {"action": "review", "decision": "confirm", "faults": "imbalance", "onward": 1}
        operator.post(f"/alarms/{alarm}/", f"confirm, {kind}", **answer)


def look_after_machines(admin: Visitor, operator: Visitor) -> None:
    now, hour = timezone.now(), timedelta(hours=1)
    window = operator.post(f"{API}/maintenance/", machine=PUMP, end=now + hour, **WHY).json()
    operator.post(f"{API}/maintenance/{window['id']}/end/")
    repair = operator.post(f"{API}/repairs/", machine=PUMP, note="New belt.").json()["id"]
    for kind in (Kind.SENSORS, Kind.SOUND):
        span = {"machine": BUSIEST[kind], "start": now - 3 * hour, "end": now - hour}
        miss = operator.post(f"{API}/missed-faults/", kind, **span).json()
        operator.post(f"{API}/missed-faults/{miss['id']}/take-back/", kind)
    asked = {"machine": PUMP, "kind": Kind.SENSORS, "reason": "repair", "repair": repair}
    proposal = admin.post(f"{API}/rebaselines/", **asked).json()
    admin.post(f"{API}/rebaselines/{proposal['id']}/discard/")
    for step in ("accept", "roll-back"):
        admin.post(f"{API}/rebaselines/{Rebaseline.objects.earliest('id').id}/{step}/")


def check_labels(admin: Visitor, operator: Visitor) -> None:
    checks = SpotCheck.objects.filter(why="", state=SpotCheck.State.OPEN)
    for check, steps in zip(checks, (["return"], ["approve", "take-back"]), strict=False):
        operator.post(f"{API}/spot-checks/{check.id}/answer/", answer="healthy")
        for step in steps:
            admin.post(f"{API}/spot-checks/{check.id}/{step}/", note="Looked at.")
    for doubt, step in zip(Doubt.objects.open(), ("keep", "withdraw", "correct"), strict=False):
        admin.post(f"{API}/doubts/{doubt.id}/{step}/", note="Looked at.", faults=["rub"])


def name_faults(admin: Visitor, operator: Visitor) -> None:
    url = f"{API}/fault-types/{FaultType.objects.get(name='imbalance').id}"
    admin.post(f"{url}/rename/", name="unbalance")
    admin.post(f"{url}/merge/", into="cavitation")


def set_costs(admin: Visitor, operator: Visitor) -> None:
    admin.post("/faults/costs/", "the effect", false_alarm=1, miss=20)


def train(admin: Visitor, operator: Visitor) -> None:
    run = admin.post(f"{API}/training-runs/", kind=Kind.SENSORS).json()
    admin.post(f"{API}/training-runs/{run['id']}/cancel/")
    admin.post(f"{API}/training-runs/schedules/", kind=Kind.SENSORS, day="daily")
    candidates = ModelVersion.objects.filter(first_live_at=None, run__rebaseline=None)
    url = f"{API}/model-versions/{candidates.get(kind=Kind.SENSORS).id}"
    for step in ("shadow", "end-shadow", "promote", "roll-back"):
        admin.post(f"{url}/{step}/", **WHY)


def set_up(admin: Visitor, operator: Visitor) -> None:
    pump = Machine.objects.get(name=PUMP)
    admin.post(f"{API}/machines/", name="press")
    admin.patch(f"{API}/machines/{pump.id}/", criticality=2)
    admin.patch(f"{API}/channels/{pump.channels.earliest('id').id}/", high=10**6)
    admin.post("/setup/areas/", area=pump.area, name="Annex")
    admin.post("/setup/keys/new/", name="gateway", scope="all")
    for action in ("retire", "bring back"):
        admin.post(f"/setup/machines/{pump.id}/", action, action=action)


def _alarm(kind: Kind) -> int:
    return Alarm.objects.active().get(machine__name=BUSIEST[kind], data_problem=False).id


ALL = (
    *(send_data, call_as_an_agent, import_files, handle_an_alarm, answer_alarms),
    *(look_after_machines, check_labels, name_faults, set_costs, train, set_up),
)
