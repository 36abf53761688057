"""What becomes of an answer: its span, taking it back, and the cause that is found in the end."""

import pytest
from django.core.exceptions import PermissionDenied

from detection.models import Alarm
from feedback.models import Label
from feedback.reviewing import closing, reviews
from ml_core.errors import Refusal
from plant.errors import Conflict


@pytest.fixture
def answer(shift, people):
    def answer(said, letters="xxx", **more):
        overrides = said in ("disturbance", "sensor", "new_normal")
        return reviews.submit(
            shift.hear(letters),
            by=people["operator"],
            decision="override" if overrides else "confirm",
            cause=said if overrides else "",
            faults=[] if overrides else [said],
            reason="I looked.",
            **more,
        )

    return answer


@pytest.mark.parametrize(
    ("said", "cause", "found", "stands"),
    [
        ("leak", "fault", ["Leak", "rub"], True),
        ("leak", "fault", [], True),
        ("", "fault", ["rub"], True),
        ("leak", "unknown", [], True),
        ("leak", "fault", ["rub"], False),
        ("", "nothing", [], False),
        ("leak", "sensor", [], False),
        ("disturbance", "disturbance", [], True),
        ("new_normal", "nothing", [], True),
        ("new_normal", "disturbance", [], False),
        ("disturbance", "fault", [], False),
    ],
)
def test_a_cause_that_contradicts_the_label_suspends_it(answer, people, said, cause, found, stands):
    review = answer(said)
    if review.state == "pending":
        reviews.approve(review, by=people["supervisor"])
    closing.close(review.alarm, by=people["operator"], note="Done.", cause=cause, faults=found)
    assert Label.objects.accepted().exists() == stands


def test_a_supervisor_keeps_a_suspended_label(answer, people):
    review = answer("leak")
    closing.close(review.alarm, by=people["operator"], note="Dry.", cause="nothing")
    review.refresh_from_db()
    with pytest.raises(PermissionDenied):
        reviews.reinstate(review, by=people["operator"])
    reviews.reinstate(review, by=people["supervisor"])
    assert Label.objects.accepted().get().classes == ("leak",)


def test_an_answer_that_comes_after_a_contradicting_cause_is_suspended_too(shift, answer, people):
    closing.close(shift.hear("xx"), by=people["supervisor"], note="Dry.", cause="nothing")
    assert answer("leak", letters="").state == "suspended"
    assert not Label.objects.accepted().exists()


def test_closing_is_no_repair_unless_someone_says_so(shift, people):
    closing.close(shift.hear("xx"), by=people["operator"], note="Looked.")
    closing.close(shift.hear("xx"), by=people["operator"], note="New belt.", repaired=True)
    assert shift.machine.repairs.get().alarms.get() == shift.alarm


def test_a_label_covers_the_span_that_was_chosen(shift, answer):
    times = [p.end for p in shift.hear("xxxxxx").evidence.reverse()]
    label = answer("leak", letters="", start=times[2], end=times[4]).labels.get()
    assert (label.excerpts.count(), label.end) == (3, times[4])


def test_a_span_without_evidence_is_refused(shift, answer):
    with pytest.raises(Refusal, match="wider"):
        answer("leak", start=shift.later(days=1))


def test_an_override_can_be_taken_back_until_it_is_decided(shift, answer, people):
    first = answer("disturbance")
    shift.wait(days=1)
    with pytest.raises(PermissionDenied):
        reviews.take_back(first, by=people["admin"])
    reviews.take_back(first, by=people["operator"])
    second = answer("sensor", letters="")
    reviews.approve(second, by=people["supervisor"])
    with pytest.raises(Conflict):
        reviews.take_back(second, by=people["operator"])


def test_a_confirmation_can_be_taken_back_for_ten_minutes(shift, answer, people):
    reviews.take_back(answer("leak"), by=people["operator"])
    assert not Label.objects.accepted().exists()
    review = answer("rub", letters="")
    shift.wait(minutes=10)
    with pytest.raises(Conflict):
        reviews.take_back(review, by=people["operator"])


def test_a_returned_override_goes_back_to_its_author(answer, people):
    reviews.send_back(answer("disturbance"), by=people["supervisor"], note="No one washed down.")
    assert Alarm.objects.unseen().get().assignee == people["operator"]


def test_a_contradicted_override_cannot_be_approved_but_can_be_kept(answer, people):
    review = answer("new_normal")
    closing.close(review.alarm, by=people["operator"], note="New one fitted.", faults=["bearing"])
    with pytest.raises(Conflict, match="suspended"):
        reviews.approve(review, by=people["supervisor"])
    assert not Label.objects.exists()
    reviews.reinstate(review, by=people["supervisor"])
    assert Label.objects.accepted().get().statement == "normal"


def test_an_answer_on_a_page_that_missed_a_worsening_is_asked_again(shift, answer):
    seen = shift.hear("ff").alerts
    with pytest.raises(Conflict, match="Look again"):
        answer("", letters="ggg", alerts=seen)


def test_a_fault_confirmed_with_no_name_takes_the_name_found(answer, people):
    closing.close(answer("").alarm, by=people["operator"], note="New one.", faults=["Bearing"])
    assert Label.objects.accepted().get().classes == ("bearing",)


@pytest.mark.parametrize(("decision", "alarms"), [("override", 2), ("confirm", 1)])
def test_an_override_of_one_part_does_not_hide_the_next(shift, people, decision, alarms):
    first = shift.hear("x", kind="photo")
    reviews.submit(first, by=people["operator"], decision=decision, reason="Dust.")
    shift.hear("x", kind="photo")
    assert Alarm.objects.count() == alarms
