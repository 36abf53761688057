"""What Harken accepted, what it now holds, and every way in which the two differ."""

import hashlib
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from benchmarks.drills.rigs import Rig

NO_ANSWER = "none"
PROPER = {"200", "201", "202", "409", "503", NO_ANSWER}
PATIENCE_S = 150

Rows = dict[int, list[float]]  # by the second, with channels in the order of their names
Record = dict[str, Any]  # as the API gives it


@dataclass
class Ledger:
    clips: dict[int, str] = field(default_factory=dict)  # each capture's SHA-256
    doomed: set[int] = field(default_factory=set)  # captures that must be given up, and say why
    rows: dict[str, Rows] = field(default_factory=dict)
    broken: list[str] = field(default_factory=list)  # machines that must have an alarm
    reviewed: list[int] = field(default_factory=list)  # alarms
    messages: list[str] = field(default_factory=list)  # the id of each that the receiver has had
    answers: Counter[str] = field(default_factory=Counter)
    counting: threading.Lock = field(default_factory=threading.Lock)

    def note(self, answer: str) -> None:
        with self.counting:
            self.answers[answer] += 1

    def sizes(self) -> list[int]:
        rows = sum(map(len, self.rows.values()))
        return [len(self.clips), rows, *map(len, (self.reviewed, self.broken, self.messages))]


@dataclass
class Holdings:
    captures: list[Record]
    predictions: list[Record]
    alarms: list[Record]
    reviews: list[Record]
    labels: list[Record]
    files: dict[int, str]  # the SHA-256 of what is stored for each capture
    rows: dict[str, Rows]
    failed_jobs: int


def settled(rig: Rig, ledger: Ledger) -> Counter[str]:
    """What is amiss once nothing is owed any more, or patience has run out."""
    end = time.monotonic() + PATIENCE_S
    owed = (
        "select 1 from plant_job where status <> 'failed' and not (backlog and task like 'train.%')"
        " union all select 1 from detection_notification where state = 'waiting'"
    )
    failed = "select 1 from plant_job where status = 'failed'"  # a chore revives a mended model's
    while time.monotonic() < end:
        left = len(rig.harken.ask(owed))
        if not left and len(rig.harken.ask(failed)) <= len(ledger.doomed):
            break
        time.sleep(0.5)
    lists = map(rig.listed, ["captures/", "predictions/", "alarms/", "reviews/", "labels/"])
    holdings = Holdings(*lists, *rig.call(_stored, list(ledger.clips), list(ledger.rows)))
    ledger.messages = [message["id"] for message in rig.receiver.got]
    return amiss(ledger, holdings) + Counter({"jobs or messages still owed": left})


def amiss(sent: Ledger, held: Holdings) -> Counter[str]:
    found = Counter(_of_clips(sent, held) | _of_alarms(sent, held))
    for machine, rows in sent.rows.items():
        found.update(_of_readings(machine, rows, held))
    found["wrong answers"] = sum(n for status, n in sent.answers.items() if status not in PROPER)
    found["innocent jobs given up"] = held.failed_jobs - len(sent.doomed)
    return +found


def _of_clips(sent: Ledger, held: Holdings) -> dict[str, int]:
    fed = {capture["id"]: capture for capture in held.captures if capture["source"] == "feed"}
    verdicts = Counter(prediction["capture"] for prediction in held.predictions)
    scored = {id for id in fed if fed[id]["status"] == "scored" and verdicts[id]}
    given_up = {id for id in fed if fed[id]["status"] == "failed" and fed[id]["error"]}
    kept = {id for id in fed if held.files.get(id) == sent.clips.get(id)}
    return {
        "clips lost": len(sent.clips.keys() - kept),
        "clips doubled": len(fed.keys() - sent.clips.keys()),
        "clips not scored": len(sent.clips.keys() - sent.doomed - scored),
        "clips scored twice": sum(verdicts[id] > 1 for id in sent.clips),
        "clips not given up": len(sent.doomed - given_up),
    }


def _of_readings(machine: str, rows: Rows, held: Holdings) -> dict[str, int]:
    stored = held.rows[machine]
    lost = sum(s not in stored or not np.allclose(stored[s], rows[s], rtol=1e-6) for s in rows)
    own = (each for each in held.predictions if each["machine"] == machine)
    ends_s = [datetime.fromisoformat(each["end"]).timestamp() for each in own]
    beat_s = np.median(np.diff(sorted(ends_s)))  # most are on history, from before any fault
    verdicts = Counter(end_s // beat_s for end_s in ends_s)
    last_beat = max(rows) // beat_s  # which waits for the rest of its rows
    return {
        "rows lost": lost,
        "rows not scored": sum(s // beat_s < last_beat and not verdicts[s // beat_s] for s in rows),
        "rows scored twice": sum(verdicts[s // beat_s] > 1 for s in rows),
    }


def _of_alarms(sent: Ledger, held: Holdings) -> dict[str, int]:
    # No drill lasts long enough for an alarm on a fault to end. Data problems come and go.
    standing = [alarm for alarm in held.alarms if not (alarm["problem"] and alarm["ended_at"])]
    alarms = Counter((alarm["machine"], bool(alarm["problem"])) for alarm in standing)
    awaited = [a for a in standing if a["machine"] in sent.broken and not a["problem"]]
    reviews = Counter(review["alarm"] for review in held.reviews)
    labelled = {label["review"] for label in held.labels}
    complete = {review["alarm"] for review in held.reviews if review["id"] in labelled}
    return {
        "alarms missed": sum(not alarms[machine, False] for machine in sent.broken),
        "alarms doubled": alarms.total() - len(alarms),
        "alarms not explained": sum(not alarm["explanation"] for alarm in awaited),
        "reviews lost": len(set(sent.reviewed) - complete),
        "reviews doubled": reviews.total() - len(reviews),
        "messages missed": sum(
            not any(id.startswith(f"alarm-{alarm['id']}-") for id in sent.messages)
            for alarm in awaited
        ),
        "messages doubled": len(sent.messages) - len(set(sent.messages)),
    }


def _stored(clips: list[int], machines: list[str]) -> tuple[dict[int, str], dict[str, Rows], int]:
    """What the API does not show."""
    from ml_core.tables.table import US
    from plant.models import Capture, Job, Machine
    from plant.stored import Stored

    paths = {capture.id: capture.path for capture in Capture.objects.in_bulk(clips).values()}
    files = {
        id: hashlib.sha256(p.read_bytes()).hexdigest() for id, p in paths.items() if p.exists()
    }
    rows = {}
    for machine in Machine.objects.filter(name__in=machines):
        table = Stored(machine.id).table((0, time.time() + 60))
        values = table.columns(sorted(table.channels)).tolist()
        rows[machine.name] = dict(zip((table.times_us // US).tolist(), values, strict=True))
    return files, rows, Job.objects.filter(status=Job.Status.FAILED).count()
