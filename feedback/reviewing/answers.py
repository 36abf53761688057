"""What an answer on an alarm must say, and what it may leave unsaid."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from detection.models import Alarm
from feedback.models import Review
from ml_core.errors import Refusal
from ml_core.results import Kind

Decision, Cause = Review.Decision, Review.Cause


def complete(review: Review) -> None:
    """Fill in the defaults of a new review, or refuse it."""
    review.state = Review.State.ACCEPTED
    if review.decision == Decision.CONFIRM:
        _check_confirmation(review)
    elif review.decision == Decision.OVERRIDE:
        _check_override(review)
    else:
        review.faults = []
    _check_cover(review)


def ticked_photos(alarm: Alarm, photos: Iterable[int] | None) -> list[int]:
    flagged = alarm.evidence.filter(kind=Kind.PHOTO).values_list("capture", flat=True)
    if photos is None:
        return list(flagged.filter(id=alarm.shown_id or 0))
    ticked = sorted(set(photos))
    if strangers := set(ticked) - set(flagged):
        raise Refusal(_("Photo %d is not one that this alarm flagged.") % min(strangers))
    return ticked


def _check_cover(review: Review) -> None:
    if review.kind != Kind.PHOTO:
        if (review.start or review.end) and not review.covered():
            raise Refusal(_("Nothing was flagged in that span; choose a wider one."))
    elif review.start or review.end:
        raise Refusal(_("An answer on photos has no span; say which photos it covers."))
    elif not review.photos and review.decision != Decision.UNSURE:
        raise Refusal(_("Tick at least one photo."))


def _check_confirmation(review: Review) -> None:
    named = review.alarm.faults
    if named and review.faults not in ([], named):
        raise Refusal(
            _("This alarm says %(faults)s. If it is another fault, override it.")
            % {"faults": ", ".join(named)}
        )
    review.faults = review.faults or named


def _check_override(review: Review) -> None:
    if not review.reason:
        raise Refusal(_("Give a reason for the override."))
    review.cause = review.cause or (Cause.OTHER_FAULT if review.faults else Cause.DISTURBANCE)
    if review.cause == Cause.OTHER_FAULT and not review.faults:
        raise Refusal(_("Name the other fault."))
    if review.cause != Cause.OTHER_FAULT and review.faults:
        raise Refusal(_("That cause says there is no fault, so name none."))
    review.state = Review.State.PENDING
