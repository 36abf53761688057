"""A supervisor's second look at a label that is in doubt. It teaches until they decide."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from feedback.checkups import rounds
from feedback.labelling import labels, successors
from feedback.models import Doubt, Label, SpotCheck
from feedback.reviewing import misses, reviews, spot_checks
from ml_core.errors import Refusal
from ml_core.examples import BACKGROUND
from plant import audit, events, machines, people
from plant import faults as fault_names
from plant.errors import Conflict
from plant.models import Action, Role, User

State = Doubt.State


@transaction.atomic
def keep(doubt: Doubt, *, by: User, note: str = "") -> None:
    """The label was right, and is not doubted again."""
    _decide(doubt, State.KEPT, by, note)


@transaction.atomic
def withdraw(doubt: Doubt, *, by: User, note: str = "") -> None:
    """Nothing takes its place: calling data healthy is never one person's word."""
    _decide(doubt, State.WITHDRAWN, by, note)
    _withdraw(doubt, by)


@transaction.atomic
def correct(doubt: Doubt, *, by: User, faults: Iterable[str] = (), note: str = "") -> None:
    """Supersede it by a label of these faults, or of one with no name, on the same data.

    The answer that it came from stands, so that no alarm comes back to the queue for a new name.
    """
    names, wrong = fault_names.tidy(faults), doubt.label
    _decide(doubt, State.CORRECTED, by, note, " + ".join(names))
    if tuple(names or [BACKGROUND]) == tuple(sorted(wrong.classes)):
        raise Refusal(_("That is what the label says. Keep it, or name another fault."))
    Label.objects.filter(id=wrong.id).update(withdrawn_at=doubt.decided_at)
    statement, _names = labels.split(names or [BACKGROUND])
    said = {"statement": statement, "source": Label.Source.CORRECTED, "author": by}
    right = successors.without(wrong, {}, **said, withdrawn_at=None)
    assert right
    right.faults.set(fault_names.named(names))


def _decide(doubt: Doubt, to: State, by: User, note: str, *said: str) -> None:
    people.require(by, Role.SUPERVISOR)
    label = doubt.label
    machines.lock(label.machine_id)
    undecided = Doubt.objects.filter(id=doubt.id, state=State.OPEN, label__withdrawn_at=None)
    if not undecided.update(state=to, decided_by=by, decided_at=timezone.now(), note=note.strip()):
        raise Conflict(_("Someone has already decided on this label."))
    doubt.refresh_from_db(fields=["state", "decided_by", "decided_at", "note"])
    words = [labels.in_words(label.classes), str(to.label), *said, doubt.note]
    audit.record(Action.LOOKED_AGAIN, label, by=by, detail=": ".join(filter(None, words)))
    events.publish(events.Topic.MACHINE, label.machine_id)
    rounds.ask_for()


def _withdraw(doubt: Doubt, by: User) -> None:
    """The answer that it came from goes too, unless that has other labels left."""
    label, own = doubt.label, doubt.label.machine.labels.accepted()
    own.filter(id=label.id).update(withdrawn_at=doubt.decided_at)
    if own.filter(episode=label.episode).exists():
        return
    source, _dash, number = label.episode.rpartition("-")
    if label.review:
        reviews.withdraw(label.review, by=by, note=doubt.note or _("On a second look."))
    elif label.source == Label.Source.MISSED:
        misses.take_back(label.machine.misses.get(id=number), by=by)
    elif source == SpotCheck.EPISODES:
        for check in label.machine.spot_checks.filter(id=number, state=SpotCheck.State.ACCEPTED):
            spot_checks.take_back(check, by=by)
