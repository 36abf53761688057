"""The crowd's alarms, and what people did about them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmarks.crowding.bulk import fields_of, insert, times, where
from detection.models import Alarm, Comment
from explain.models import Explanation
from feedback.models import Excerpt, Label, Review
from ml_core.results import Kind, Verdict
from plant.models import Action, AuditEntry, FaultType, Maintenance, Repair

EVIDENCE, OPEN, SHELVED = 3, 0.6, 0.04  # predictions an alarm, and alarms a machine
FIRSTS = [0, 8, 9]  # the places of the first machine of each kind
FAULTS = np.array(["imbalance", "worn bearing", "cavitation", "loose mount"])
NOTE = "Checked on the round, and tightened the mount."


@dataclass(frozen=True)
class Plant:
    machines: np.ndarray  # ids
    kinds: np.ndarray  # (machine,)
    versions: np.ndarray  # (machine,)
    people: np.ndarray  # ids
    ticks_s: np.ndarray


@dataclass(frozen=True)
class Episodes:
    """In time order. Each array is (alarm,)."""

    machine: np.ndarray  # its place in the plant
    tick: np.ndarray
    raised_s: np.ndarray
    of_data: np.ndarray
    open: np.ndarray
    waiting: np.ndarray  # for an answer, on the first machine of each kind

    @classmethod
    def drawn(cls, plant: Plant, count: int, random: np.random.Generator) -> Self:
        """The first machines raise the most, as a few bad actors do in any plant."""
        machines, slots = len(plant.machines), len(plant.ticks_s) // EVIDENCE
        weights = np.tile(1 / np.sqrt(np.arange(machines) + 1), slots)
        drawn = random.choice(len(weights), count, replace=False, p=weights / weights.sum())
        slot, machine = np.divmod(np.sort(drawn), machines)
        tick = len(plant.ticks_s) - 1 - (slots - 1 - slot) * EVIDENCE
        raised_s = np.sort(plant.ticks_s[tick] + random.integers(0, 590, count))
        latest = count - 1 - np.unique(machine[::-1], return_index=True)[1]
        waiting = np.isin(np.arange(count), latest[FIRSTS])
        still_open = waiting | np.isin(np.arange(count), np.sort(latest)[-int(OPEN * machines) :])
        of_data = (random.random(count) < 0.1) & ~waiting
        return cls(machine, tick, raised_s, of_data, still_open, waiting)


def write(
    plant: Plant,
    alarms: Episodes,
    triggers: np.ndarray,
    captures: np.ndarray,
    random: np.random.Generator,
) -> None:
    count, now_s = len(triggers), plant.ticks_s[-1] + 595
    machine, kind = plant.machines[alarms.machine], plant.kinds[alarms.machine]
    who, fault = random.choice(plant.people, count), random.integers(len(FAULTS), size=count)
    faulty, closed = ~alarms.of_data, ~alarms.open
    seen = closed | (random.random(count) < 0.7) & ~alarms.waiting
    answered = faulty & seen & (random.random(count) < 0.85)
    confirmed = answered & (random.random(count) < 0.7)
    named = confirmed & (random.random(count) < 0.8)
    names = np.where(named, np.char.mod('["%s"]', FAULTS[fault]), "[]")
    shelf = np.flatnonzero(alarms.open & seen)[: int(SHELVED * len(plant.machines))]
    shelved = np.isin(np.arange(count), shelf)
    seen_s = np.minimum(alarms.raised_s + random.lognormal(5, 1.2, count), now_s)
    closed_s = np.minimum(seen_s + 3600, now_s)
    raised_at, seen_at, closed_at = times(alarms.raised_s), times(seen_s), times(closed_s)
    priority = random.choice([1, 2, 3], count, p=[0.3, 0.5, 0.2])
    cause = np.select([alarms.open, confirmed, answered], ["", "fault", "disturbance"], "unknown")
    ids = insert(
        Alarm,
        machine=machine,
        kind=kind,
        data_problem=alarms.of_data,
        problem=np.where(faulty, "", "its data has stopped arriving"),
        verdict=np.select([named, faulty], [Verdict.FAULT, Verdict.UNKNOWN], Verdict.NO_DATA),
        faults=names,
        priority=priority,
        expected_cost=priority**2,
        confirmed=confirmed,
        **dict.fromkeys(["trigger", "shown"], where(faulty, triggers)),
        **dict.fromkeys(["started_at", "raised_at", "alerted_at"], raised_at),
        **dict.fromkeys(["seen_at", "first_seen_at"], where(seen, seen_at)),
        **dict.fromkeys(["ended_at", "closed_at"], where(closed, closed_at)),
        seen_by=where(seen, who),
        assignee=where(seen & (random.random(count) < 0.3), who),
        closed_by=where(closed, who),
        cause=cause,
        found=np.where(closed, names, "[]"),
        action=np.where(closed, NOTE, ""),
        shelved_until=where(shelved, times(np.full(count, now_s + 7200))),
        shelved_by=where(shelved, who),
        shelved_why=np.where(shelved, "The part comes with the next shift.", ""),
    )

    waiting, review = answered & ~confirmed & alarms.open, np.zeros(count, int)
    review[answered] = _insert_for(
        answered,
        Review,
        alarm=ids,
        author=who,
        decision=np.where(confirmed, Review.Decision.CONFIRM, Review.Decision.OVERRIDE),
        cause=np.where(confirmed, "", Review.Cause.DISTURBANCE),
        reason=np.where(confirmed, "", "Washdown."),
        faults=names,
        seen_through=triggers,
        created_at=seen_at,
        state=np.where(waiting, Review.State.PENDING, Review.State.ACCEPTED),
    )
    labelled, label, end_s = answered & ~waiting, np.zeros(count, int), plant.ticks_s[alarms.tick]
    label[labelled] = _insert_for(
        labelled,
        Label,
        machine=machine,
        kind=kind,
        statement=np.select([named, confirmed], ["fault", "background"], "disturbance"),
        start=times(end_s - 60),
        end=times(end_s),
        episode=np.char.mod("alarm-%d", ids),
        source=Label.Source.REVIEW,
        review=review,
        author=who,
        created_at=seen_at,
    )
    types = insert(FaultType, name=FAULTS)
    _insert_for(named, Label.faults.through, label=label, faulttype=types[fault])
    spans = {"start_s": where(captures == 0, end_s - 60), "end_s": where(captures == 0, end_s)}
    _insert_for(labelled, Excerpt, label=label, capture=where(captures > 0, captures), **spans)

    noted, repaired = (random.random(count) < share for share in (0.2, 0.05))
    _insert_for(seen & noted, Comment, alarm=ids, author=who, at=seen_at, text="It rattles.")
    _insert_for(closed & repaired, Repair, machine=machine, by=who, at=closed_at, note=NOTE)
    _explain(triggers, faulty, kind, alarms.open)
    _plan_maintenance(plant, now_s)

    last = np.where(closed, Action.CLOSED, Action.ASSIGNED)
    answer = np.select([confirmed, answered], [Action.CONFIRMED, Action.OVERRODE], Action.COMMENTED)
    actions = np.append(np.repeat([Action.RAISED, Action.ACKNOWLEDGED], count), [answer, last])
    at_s = np.concatenate([alarms.raised_s, seen_s, seen_s, closed_s])
    order = np.argsort(at_s, kind="stable")
    step, alarm = np.divmod(order, count)
    insert(
        AuditEntry,
        at=times(at_s[order]),
        actor=where(step > 0, who[alarm]),
        action=actions[order],
        machine=machine[alarm],
        subject_type="alarm",
        subject_id=ids[alarm],
        detail=np.where(actions[order] == Action.CLOSED, NOTE, ""),
    )


def _insert_for(some: np.ndarray, model: type, **columns: object) -> np.ndarray:
    return insert(
        model, **{n: c[some] if isinstance(c, np.ndarray) else c for n, c in columns.items()}
    )


def _explain(triggers: np.ndarray, faulty: np.ndarray, kind: np.ndarray, open: np.ndarray) -> None:
    """Copies of the real ones. Only open alarms get the pictures, which would fill a disk."""
    for each in Kind:
        whole = fields_of(Explanation.objects.filter(prediction__kind=each).earliest("id"))
        whole["prediction"], some = triggers, faulty & (kind == each)
        _insert_for(some & open, Explanation, **whole)
        _insert_for(some & ~open, Explanation, **whole | {"pictures": b"", "record": {}})


def _plan_maintenance(plant: Plant, now_s: float) -> None:
    """A window a week for each tenth machine, up to one that is under way or planned."""
    machine = np.tile(plant.machines[5::10], 52)
    start_s = np.linspace(plant.ticks_s[0], now_s + 86_400, len(machine))
    end_s = start_s + 8 * 3600
    insert(
        Maintenance,
        machine=machine,
        start=times(start_s),
        end=times(end_s),
        state=np.select([end_s < now_s, start_s < now_s], ["over", "under_way"], "planned"),
        reason="Weekly greasing.",
        by=int(plant.people[0]),
    )
