"""The buttons on an alarm's page."""

from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _

from detection import alarms, comments
from detection.models import Alarm
from feedback.models import Review
from feedback.reviewing import closing, reviews
from harken.pages import alarm_forms as forms
from harken.pages.base import Request, cleaned, no_button
from harken.pages.forms import DecisionForm


def act(request: Request, alarm: Alarm) -> str:
    """Do what was asked, and say what came of it."""
    typed, by = request.POST, request.user
    match typed.get("action"):
        case "acknowledge":
            alarms.acknowledge(alarm, by=by, **cleaned(forms.SeenForm(typed)))
            return _("Acknowledged.")
        case "assign":
            alarms.assign(alarm, by=by, **cleaned(forms.AssignForm(typed)))
            return _("Assigned to %s.") % (alarm.assignee or _("no one"))
        case "shelve":
            alarms.shelve(alarm, by=by, **cleaned(forms.ShelveForm(typed)))
            return _("Shelved. It comes back sooner if it worsens.")
        case "unshelve":
            alarms.unshelve(alarm, by=by)
            return _("It is back in the queue.")
        case "comment":
            comments.add(alarm, by=by, **cleaned(forms.CommentForm(typed)), **_photo(request))
            return _("Your comment is added.")
        case "close":
            found = _named_only_for(Alarm.Cause.FAULT, cleaned(forms.CloseForm(typed)))
            if closing.close(alarm, by=by, **found):
                return _("Closed. The answer said otherwise, so a supervisor will look at it.")
            return _("Closed.")
        case "review":
            answer = _named_only_for(Review.Cause.OTHER_FAULT, cleaned(forms.AnswerForm(typed)))
            review = reviews.submit(alarm, by=by, **answer)
            if review.state == Review.State.PENDING:
                return _("Your override is waiting for a supervisor.")
            return _("Your answer is recorded.")
        case "withdraw" | "take_back" as action:
            undo = reviews.withdraw if action == "withdraw" else reviews.take_back
            undo(by=by, **cleaned(DecisionForm(typed)))
            return _("The answer is withdrawn, and the alarm can be answered again.")
    raise no_button()


def _named_only_for(cause: str, typed: dict[str, Any]) -> dict[str, Any]:
    """The field for a fault's name is hidden while any other cause is chosen."""
    return typed if typed["cause"] in ("", cause) else typed | {"faults": []}


def _photo(request: Request) -> dict[str, Any]:
    file: Any = request.FILES.get("photo")
    return {"photo": Path(file.temporary_file_path()), "name": file.name} if file else {}
