"""A few normal verdicts a day, put before people: reviewing alarms alone never shows a miss.

The teach queue's questions are answered and approved here too.
"""

import random
from collections.abc import Iterable
from datetime import datetime

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F, Max, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from detection.models import Alarm, Feed, Prediction
from explain import explanations
from feedback.checkups import rounds
from feedback.labelling import labels
from feedback.models import Label, SpotCheck
from ml_core.errors import Refusal
from ml_core.examples import BACKGROUND, DISTURBANCE, NORMAL
from ml_core.results import Verdict
from plant import audit, events, locks, machines, people
from plant import faults as fault_names
from plant.errors import Conflict
from plant.models import Action, Role, User

Answer = SpotCheck.Answer
State = SpotCheck.State
PER_DAY = 3  # for the whole plant
APART = SpotCheck.LAPSES / PER_DAY
FEEDS_TRIED, VERDICTS_TRIED = 10, 20
EXCUSES: dict[str, str] = {Answer.HEALTHY: NORMAL, Answer.DISTURBANCE: DISTURBANCE}


def open_count() -> int:
    return SpotCheck.objects.open().count()


def draw() -> SpotCheck | None:
    """If one is due: a recent verdict on the machine that has gone longest without a check."""
    since = timezone.now() - APART
    if (last := SpotCheck.objects.filter(why="").first()) and last.created_at > since:
        return None
    feeds = (
        Feed.objects.filter(latest_at__gt=since, machine__retired_at=None)
        .filter(machine__deployments__kind=F("kind"), latest_verdict=Verdict.NORMAL)
        .exclude(machine__in=Alarm.objects.active().values("machine"))
        .annotate(
            checked=Max("machine__spot_checks", filter=Q(machine__spot_checks__why=""), default=0)
        )
    )
    in_turn = sorted(feeds, key=lambda feed: (feed.checked, random.random()))
    # Stopped machines would be first for ever, so a few others are tried after them.
    for feed in in_turn[:FEEDS_TRIED] + random.sample(in_turn, min(len(in_turn), FEEDS_TRIED)):
        if prediction := _sample(feed, since):
            with transaction.atomic(), locks.held("spot-check"):
                if SpotCheck.objects.filter(why="", created_at__gt=since).exists():
                    return None  # another worker has just drawn it
                check = SpotCheck.objects.create(machine_id=feed.machine_id, prediction=prediction)
                explanations.ask_for(prediction)
                events.publish(events.Topic.MACHINE, feed.machine_id)
            return check
    return None


@transaction.atomic
def answer(
    check: SpotCheck, *, by: User, answer: str, faults: Iterable[str] = (), reason: str = ""
) -> None:
    """That something is wrong is a label at once. That all is well waits for a supervisor."""
    _lock(check)
    if check.state != State.OPEN:
        raise Conflict(_("%(name)s has already answered this check.") % {"name": check.author})
    check.answer, check.reason, check.faults = answer, reason.strip(), fault_names.tidy(faults)
    if check.faults and answer != Answer.WRONG:
        raise Refusal(_("That answer says there is no fault, so name none."))
    if answer == Answer.DISTURBANCE and not check.prediction.flagged:
        raise Refusal(_("Nothing was flagged here, so there is no disturbance to learn."))
    check.author, check.answered_at = by, timezone.now()
    if answer == Answer.WRONG:
        _label(check, check.faults or [BACKGROUND])
    said = [check.get_answer_display(), " + ".join(check.faults), check.reason]
    _move(check, State.PENDING if answer in EXCUSES else State.ACCEPTED, by, *said)


@transaction.atomic
def approve(check: SpotCheck, *, by: User, note: str = "") -> None:
    """Healthy data that was flagged is a new normal. Any other only tests later versions."""
    _take_up(check, by, note)
    if by == check.author:
        raise PermissionDenied(_("Someone else must approve your answer."))
    _label(check, [EXCUSES[check.answer]])
    _move(check, State.ACCEPTED, by, _("Approved"), check.get_answer_display(), check.note)


@transaction.atomic
def send_back(check: SpotCheck, *, by: User, note: str) -> None:
    _take_up(check, by, note)
    if not check.note:
        raise Refusal(_("Add a note, so that %(name)s knows why.") % {"name": check.author})
    _move(check, State.RETURNED, by, _("Not approved"), check.note)


@transaction.atomic
def take_back(check: SpotCheck, *, by: User) -> None:
    _lock(check)
    if by != check.author and not by.is_supervisor:
        raise PermissionDenied(_("Only its author or a supervisor can take an answer back."))
    if check.state not in (State.PENDING, State.ACCEPTED):
        raise Conflict(_("This check has no answer to take back."))
    check.machine.labels.accepted().filter(episode=check.episode).update(
        withdrawn_at=timezone.now()
    )
    _move(check, State.WITHDRAWN, by)


def _sample(feed: Feed, since: datetime) -> Prediction | None:
    """From a random moment on, so that only a few rows of an index are read."""
    assert feed.latest_at
    moment = since + random.random() * (feed.latest_at - since)
    fed = Prediction.objects.filter(machine=feed.machine_id, kind=feed.kind, history=False)
    following = list(fed.sample().filter(end__gte=moment).reverse()[:VERDICTS_TRIED])
    taken = SpotCheck.objects.filter(prediction__in=following).values_list("prediction", flat=True)
    for each in following:
        plain = each.verdict == Verdict.NORMAL and not (each.at_rest or each.problem)
        if plain and each.version_id and each.id not in taken:
            return None if feed.machine.maintenance.during(each.start, each.end) else each
    return None


def _lock(check: SpotCheck) -> None:
    machines.lock(check.machine_id)
    check.refresh_from_db()


def _take_up(check: SpotCheck, by: User, note: str) -> None:
    people.require(by, Role.SUPERVISOR)
    _lock(check)
    if check.state != State.PENDING:
        raise Conflict(_("This check is already %(state)s.") % {"state": check.get_state_display()})
    check.decided_by, check.note = by, note.strip()


def _label(check: SpotCheck, classes: list[str]) -> None:
    statement, names = labels.split(classes)
    # That a normal verdict was right is no more than a spot check says, whoever asked.
    teaches = check.why and (statement != NORMAL or check.prediction.flagged)
    labels.on_predictions(
        check.covered(),
        names,
        statement=statement,
        episode=check.episode,
        source=Label.Source.TAUGHT if teaches else Label.Source.SPOT_CHECK,
        author=check.author,
    )


def _move(check: SpotCheck, to: State, by: User, *said: str) -> None:
    answered = Action.TAUGHT if check.why else Action.SPOT_CHECKED
    action = Action.WITHDREW if to == State.WITHDRAWN else answered
    check.state = to
    check.save()
    audit.record(action, check, by=by, detail=": ".join(filter(None, said)))
    events.publish(events.Topic.MACHINE, check.machine_id)
    if check.why:
        rounds.ask_for()
