"""Edge agents: what they are to judge by, and taking in the verdicts and sounds that they send."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import costs, deployments, exports, scoring, silences
from detection.alarms import EXPLAIN
from detection.models import Agent, ModelVersion, Prediction, Pricing
from ml_core import decision, results
from ml_core.detector import Evidence
from ml_core.errors import Refusal
from ml_core.results import FLAGGED, Kind, Verdict
from ml_core.sound import exported
from plant import audit, captures, events, jobs, machines, people
from plant.errors import Conflict
from plant.models import Action, Capture, Machine, Role, User

USUAL_BACKLOG = 5  # a clip or two are always on their way


@dataclass(frozen=True)
class Clip:
    """As an agent describes it."""

    id: str
    name: str
    recorded_s: float  # its start, since 1970 by the agent's clock
    duration_s: float


@transaction.atomic
def check_in(machine: Machine, *, clock_s: float, known_as: int | None, **standing: Any) -> Agent:
    """`known_as` is the machine that its spool is of, and `standing` holds fields of an Agent."""
    if known_as not in (None, machine.id):
        raise Conflict(_("Its state folder is that of another machine. Give it a new one."))
    machines.lock(machine.id)
    now = timezone.now()
    error_s = clock_s - now.timestamp()
    standing |= {
        "version": _versions(machine).filter(id=standing["version"]).first(),
        "clock_error_s": error_s if abs(error_s) > Agent.CLOCK_TOLERANCE_S else 0,
    }
    before = Agent.objects.filter(machine=machine).first()
    agent = Agent(id=before.id if before else None, machine=machine, seen_at=now, **standing)
    agent.save()
    if before is None:
        audit.record(Action.AGENT_CHANGED, agent, by=None, detail=_("%s has connected") % agent)
    elif before.missed:
        silences.stop_missing_agent(machine)
    if before is None or _news(before) != _news(agent):
        events.publish(events.Topic.AGENT, agent.id)
    return agent


def assignment(agent: Agent) -> dict[str, Any]:
    """What it is to judge by from now on. With nothing `live`, it sends the sound of every clip."""
    code, live = exported.fingerprint(), None
    deployment = agent.machine.deployments.filter(kind=Kind.SOUND).first()
    if deployment and agent.code == code:
        export, pricing = exports.of(deployment), costs.pricing(deployment)
        live = {
            "version": deployment.version_id,
            "pricing": pricing.id,
            "costs": pricing.values,
            "sha256": export.sha256 if export.ready else None,
            "failed": bool(export.error),
        }
    return {"machine": agent.machine_id, "code": code, "live": live}


@transaction.atomic
def take_verdict(
    agent: Agent, clip: Clip, window: results.Prediction, *, version: int, pricing: int
) -> None:
    """It is acted on as if it had been reached here. A repeat changes nothing."""
    machine = machines.lock(agent.machine_id)
    if captures.of_agent(machine, clip.id).exists():
        return
    by, priced = _versions(machine).filter(id=version).first(), Pricing.objects.filter(id=pricing)
    if not by or not priced:
        raise Refusal(_("This machine has had no such version, or no such costs."))
    if not _is_possible(window, by):
        raise Refusal(_("That version cannot have reached this verdict."))
    capture = machine.captures.create(
        source=Capture.Source.FEED,
        name=clip.name,
        agent_clip=clip.id,
        duration_s=clip.duration_s,
        received_at=timezone.now(),
        recorded_at=_start(agent, clip),
        timed=True,
    )
    scoring.record(capture, deployments.Live(by, priced[0], model=None), [window])


def take_sound(agent: Agent, clip: Clip, path: Path) -> None:
    """The sound of a verdict that came earlier; or else a clip to be learned from or scored."""
    machine = agent.machine
    capture = captures.of_agent(machine, clip.id).first()
    if capture is None or capture.has_file:
        at = _start(agent, clip)
        captures.receive(machine, path, name=clip.name, recorded_at=at, agent_clip=clip.id)
        return
    with transaction.atomic():
        machines.lock(machine.id)
        captures.supply(capture, path)
        flagged = capture.predictions.filter(verdict__in=FLAGGED)
        shown = machine.alarms.filter(shown__in=flagged).values_list("shown", flat=True)
        jobs.enqueue(EXPLAIN, *shown)
        events.publish(events.Topic.CAPTURE, capture.id)


@transaction.atomic
def remove(agent: Agent, *, by: User) -> None:
    """Stop expecting it. If it calls again, it is listed again."""
    people.require(by, Role.ADMIN)
    machine = machines.lock(agent.machine_id)
    if current := Agent.objects.filter(id=agent.id).first():
        audit.record(Action.AGENT_CHANGED, agent, by=by, detail=_("%s was removed") % agent)
        events.publish(events.Topic.AGENT, agent.id)
        if current.missed:
            silences.stop_missing_agent(machine)
        current.delete()


def recalled(past: Prediction) -> results.Prediction:
    """A verdict with no sound, for trying other costs on: its score stands for its evidence."""
    assert past.score is not None
    assert past.pricing
    deviation = decision.deviation_of(past.score, past.pricing.costs)
    return decision.decide(Evidence(np.array([deviation])), past.pricing.costs, [past.span])[0]


def _versions(machine: Machine) -> QuerySet[ModelVersion]:
    return ModelVersion.objects.filter(kind=Kind.SOUND, machines=machine)


def _start(agent: Agent, clip: Clip) -> datetime:
    """By this server's clock. A clip that cannot be placed ended as it arrived."""
    start_s = clip.recorded_s - agent.clock_error_s
    latest_s = timezone.now().timestamp() - clip.duration_s
    possible = captures.EARLIEST.timestamp() <= start_s <= latest_s
    return datetime.fromtimestamp(start_s if possible else latest_s, UTC)


def _is_possible(window: results.Prediction, version: ModelVersion) -> bool:
    if window.score is None or window.threshold is None:
        nothing = results.Prediction(window.start, window.end, Verdict.NO_DATA)
        return bool(window.problem) and replace(window, problem="") == nothing
    flagged = window.score > window.threshold
    return (
        window.verdict == decision.verdict(flagged, window.faults)
        and window.threshold > 0
        and (flagged or not window.faults)
        and set(window.faults) == set(window.chances) <= set(version.faults)
    )


def _news(agent: Agent) -> tuple[object, ...]:
    """What an open page is refreshed for. It would never rest if every call were."""
    return (
        *(agent.missed, agent.host, agent.code, agent.version_id, agent.trouble),
        *(round(agent.clock_error_s / 600), bool(agent.clock_error_s)),
        *(agent.broken, agent.lost_sounds, agent.lost_verdicts, max(agent.backlog, USUAL_BACKLOG)),
    )
