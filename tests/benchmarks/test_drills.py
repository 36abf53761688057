"""Each of the drill's checks can fail, and only for its own cause."""

import pytest

from benchmarks.drills.counting import Holdings, Ledger, amiss
from ml_core.results import iso

ROWS = {second: [1.5] for second in range(22)}
ALARM = {"id": 7, "machine": "fan", "problem": "", "ended_at": None, "explanation": {"a": 1}}
CLIP = {"source": "feed", "status": "scored", "error": ""}


def beat(end_s):
    return {"capture": None, "machine": "pump", "end": iso(end_s)}


@pytest.fixture
def intact():
    sent = Ledger({1: "one", 2: "two"}, {2}, {"pump": ROWS}, ["fan"], [7], ["alarm-7-alert-1"])
    sent.note("503")
    return sent, Holdings(
        captures=[CLIP | {"id": 1}, CLIP | {"id": 2, "status": "failed", "error": "It crashed."}],
        predictions=[{"capture": 1, "machine": "fan"}, *map(beat, range(-21, 20, 5))],
        alarms=[dict(ALARM)],
        reviews=[{"id": 3, "alarm": 7}],
        labels=[{"review": 3}],
        files={1: "one", 2: "two"},
        rows={"pump": dict(ROWS)},
        failed_jobs=1,
    )


HARMS = [
    ("clips lost", lambda sent, held: held.files.pop(1)),
    ("clips lost", lambda sent, held: held.files.update({1: "another"})),
    ("clips doubled", lambda sent, held: held.captures.append(CLIP | {"id": 9})),
    ("clips not scored", lambda sent, held: held.captures[0].update(status="queued")),
    ("clips not scored", lambda sent, held: held.predictions.pop(0)),
    ("clips scored twice", lambda sent, held: held.predictions.append(held.predictions[0])),
    ("clips not given up", lambda sent, held: held.captures[1].update(error="")),
    ("rows lost", lambda sent, held: held.rows["pump"].pop(3)),
    ("rows lost", lambda sent, held: held.rows["pump"].update({3: [1.6]})),
    ("rows not scored", lambda sent, held: held.predictions.pop()),
    ("rows scored twice", lambda sent, held: held.predictions.append(beat(13))),
    ("alarms missed", lambda sent, held: held.alarms.clear()),
    ("alarms doubled", lambda sent, held: held.alarms.append(ALARM)),
    ("alarms not explained", lambda sent, held: held.alarms[0].update(explanation=None)),
    ("reviews lost", lambda sent, held: held.reviews.clear()),
    ("reviews lost", lambda sent, held: held.labels.clear()),
    ("reviews doubled", lambda sent, held: held.reviews.append({"id": 4, "alarm": 7})),
    ("messages missed", lambda sent, held: sent.messages.clear()),
    ("messages doubled", lambda sent, held: sent.messages.append("alarm-7-alert-1")),
    ("wrong answers", lambda sent, held: sent.note("500")),
    ("innocent jobs given up", lambda sent, held: setattr(held, "failed_jobs", 2)),
]


@pytest.mark.parametrize(("finding", "harm"), HARMS)
def test_each_harm_is_found(intact, finding, harm):
    assert not amiss(*intact)
    harm(*intact)
    assert list(amiss(*intact)) == [finding]
