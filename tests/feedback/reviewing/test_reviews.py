import pytest
from django.core.exceptions import PermissionDenied

from detection import alarms
from detection.models import Alarm
from feedback.models import Label
from feedback.reviewing import reviews
from ml_core.errors import Refusal
from plant import audit
from plant.errors import Conflict
from tests import sounds


def reviewed():
    return Label.objects.accepted().filter(source="review")


@pytest.fixture
def override(alarm, people):
    return reviews.submit(alarm, by=people["operator"], decision="override", reason="Washdown.")


@pytest.mark.parametrize(
    ("faults", "classes"),
    [([], ("background",)), ([" Loose  Belt", "loose belt"], ("loose belt",))],
)
def test_a_confirmation_is_a_label_at_once(alarm, people, faults, classes):
    reviews.submit(alarm, by=people["operator"], decision="confirm", faults=faults)
    assert reviewed().get().classes == classes
    assert alarm.confirmed
    assert alarm.seen_by == people["operator"]


def test_cannot_tell_trains_nothing(alarm, people):
    reviews.submit(alarm, by=people["operator"], decision="unsure")
    assert not reviewed().exists()


def test_an_override_is_no_label_until_it_is_approved(override, people):
    assert not reviewed().exists()
    reviews.approve(override, by=people["supervisor"])
    assert reviewed().get().statement == "disturbance"
    assert [(entry.action, str(entry.actor)) for entry in audit.history_of(override.alarm)] == [
        ("raised", "None"),
        ("overrode", "operator"),
        ("approved", "supervisor"),
    ]


def test_no_one_approves_their_own_override(alarm, people):
    own = reviews.submit(alarm, by=people["admin"], decision="override", reason="Washdown.")
    for name in ("admin", "operator"):
        with pytest.raises(PermissionDenied):
            reviews.approve(own, by=people[name])


def test_the_second_to_answer_or_decide_is_told(override, people):
    with pytest.raises(Conflict, match="operator has already answered"):
        reviews.submit(override.alarm, by=people["admin"], decision="confirm")
    reviews.approve(override, by=people["supervisor"])
    with pytest.raises(Conflict, match="already accepted"):
        reviews.send_back(override, by=people["second"], note="No.")


def test_a_returned_override_needs_a_note_and_opens_the_alarm_again(override, people):
    with pytest.raises(Refusal, match="note"):
        reviews.send_back(override, by=people["supervisor"], note=" ")
    reviews.send_back(override, by=people["supervisor"], note="There was no washdown.")
    assert override.alarm.seen_at is None
    assert reviews.submit(override.alarm, by=people["operator"], decision="confirm").labels.get()


def test_a_label_covers_what_was_seen_and_not_what_came_after(override, people, send):
    send(sounds.faulty)
    assert override.alarm.evidence.count() == 3
    reviews.approve(override, by=people["supervisor"])
    assert override.labels.get().excerpts.count() == 2


def test_a_withdrawn_answer_takes_its_label_with_it(alarm, people):
    review = reviews.submit(alarm, by=people["operator"], decision="confirm")
    reviews.withdraw(review, by=people["supervisor"], note="The wrong machine.")
    assert not reviewed().exists()
    assert Label.objects.filter(review=review).exists()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"decision": "override"}, "reason"),
        ({"decision": "override", "reason": "r", "cause": "other_fault"}, "Name the other"),
        ({"decision": "override", "reason": "r", "cause": "sensor", "faults": ["a"]}, "no fault"),
        ({"decision": "confirm", "faults": ["Normal"]}, "cannot be the name"),
        ({"decision": "confirm", "faults": ["x" * 61]}, "at most"),
    ],
)
def test_an_answer_that_makes_no_sense_is_refused(alarm, people, answer, cause):
    with pytest.raises(Refusal, match=cause):
        reviews.submit(alarm, by=people["operator"], **answer)
    assert not alarm.reviews.exists()


def test_a_returned_override_is_listed_even_if_its_alarm_was_closed(override, people):
    alarms.close(override.alarm, by=people["operator"], note="Nothing to do.")
    reviews.send_back(override, by=people["supervisor"], note="There was no washdown.")
    assert Alarm.objects.listed().get() == override.alarm
