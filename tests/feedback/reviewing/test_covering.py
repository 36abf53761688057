"""An answer labels what its author saw and chose, and nothing else."""

import pytest

from feedback.models import Excerpt, Label, Review
from feedback.reviewing import reviews
from ml_core.errors import Refusal
from ml_core.results import Kind

LOGIN = "django.contrib.auth.backends.ModelBackend"


def labelled():
    return sorted(Excerpt.objects.values_list("capture", flat=True))


def photos_of(alarm):
    return sorted(alarm.evidence.filter(kind=Kind.PHOTO).values_list("capture", flat=True))


@pytest.fixture
def parts(shift):
    return shift.hear("xxxx", kind=Kind.PHOTO)


@pytest.fixture
def operator(client, people):
    client.force_login(people["operator"], LOGIN)
    return client


def answer(client, alarm, **typed):
    return client.post(f"/alarms/{alarm.id}/", {"action": "review", "decision": "confirm", **typed})


def test_by_default_an_answer_labels_the_photo_shown_alone(parts, api):
    api("operator").post(f"alarms/{parts.id}/reviews/", {"decision": "confirm"})
    assert labelled() == [parts.shown.capture_id]


def test_a_caller_can_name_other_photos_but_only_this_alarms(parts, api):
    url, chosen = f"alarms/{parts.id}/reviews/", photos_of(parts)[2:]
    for wrong in ({"photos": [*chosen, 10**30]}, {"photos": []}, {"end": parts.shown.end}):
        assert api("operator").post(url, {"decision": "confirm", **wrong}).status_code == 400
    api("operator").post(url, {"decision": "confirm", "photos": chosen})
    assert labelled() == chosen
    assert api("operator").get("reviews/").data["results"][0]["photos"] == chosen


def test_the_approver_sees_every_photo_that_an_override_will_label(parts, people, client):
    chosen = photos_of(parts)[1:]
    review = reviews.submit(
        parts, by=people["operator"], decision="override", reason="Dust.", photos=chosen
    )
    client.force_login(people["supervisor"], LOGIN)
    page = client.get("/approvals/").text
    assert [id for id in photos_of(parts) if f"/clips/{id}/photo.jpg?small" in page] == chosen
    reviews.approve(review, by=people["supervisor"])
    assert labelled() == chosen


def test_an_answer_on_sound_labels_no_photo_unless_it_is_ticked(shift, people):
    shift.hear("xx")
    alarm, by = shift.hear("xx", kind=Kind.PHOTO), people["operator"]
    assert alarm.kind == Kind.SOUND
    reviews.take_back(reviews.submit(alarm, by=by, decision="confirm"), by=by)
    assert [label.kind for label in Label.objects.all()] == [Kind.SOUND]
    ticked = reviews.submit(alarm, by=by, decision="confirm", photos=photos_of(alarm)[:1])
    assert [p.kind for p in ticked.covered()] == [Kind.SOUND, Kind.SOUND, Kind.PHOTO]


def test_an_override_keeps_its_kind_when_the_alarm_goes_on_to_show_another(parts, shift, people):
    reviews.submit(parts, by=people["operator"], decision="override", reason="Dust.")
    assert shift.hear("XXXX").kind == Kind.SOUND
    assert Review.objects.get().covered() == [parts.shown]


def test_an_answer_on_a_photo_labels_no_clip_and_the_page_says_so(shift, operator):
    shift.hear("xx")
    alarm = shift.hear("X", kind="photo")
    assert "Its sound was flagged too" in operator.get(f"/alarms/{alarm.id}/").text
    answer(operator, alarm)
    assert labelled() == [alarm.shown.capture_id]


def test_ticking_nothing_is_refused_unless_one_cannot_tell(parts, people):
    with pytest.raises(Refusal, match="Tick at least one"):
        reviews.submit(parts, by=people["operator"], decision="confirm", photos=[])
    assert reviews.submit(parts, by=people["operator"], decision="unsure", photos=[]).id


@pytest.mark.parametrize("news", ["answered", "worsened"])
def test_a_refused_answer_comes_back_with_its_ticks_and_typing(
    parts, shift, operator, people, news
):
    chosen, seen = photos_of(parts)[1:3], parts.evidence.first().id
    if news == "answered":
        reviews.submit(parts, by=people["second"], decision="confirm")
    else:
        shift.hear("f" * 30, kind=Kind.PHOTO)
    ticks = " ".join(map(str, chosen))
    refused = answer(operator, parts, photos=ticks, faults="a deep dent", seen_through=seen)
    assert refused.status_code == 409
    assert "a deep dent" in refused.text
    assert all(f'data-photo="{id}" checked' in refused.text for id in chosen)
    assert refused.text.count(f'name="photos" value="{ticks}"') == 2


def test_a_refused_answer_comes_back_with_its_very_span(shift, operator):
    alarm = shift.hear("x" * 40)
    seen = list(alarm.evidence.reverse())
    shift.hear("X" * 40)
    span = {"start": seen[1].end.isoformat(), "end": seen[2].end.isoformat()}
    refused = answer(operator, alarm, seen_through=seen[-1].id, **span)
    assert refused.status_code == 409
    for name, time in span.items():
        assert f'data-end="{time}"' in refused.text
        assert f'name="{name}" value="{time}"' in refused.text


def test_naming_keeps_the_photos_ticked(shift, people):
    alarm = shift.hear("Xxx", kind="photo")
    others = sorted(alarm.evidence.exclude(id=alarm.shown_id).values_list("capture", flat=True))
    reviews.submit(alarm, by=people["operator"], decision="confirm", photos=others)
    reviews.name(
        alarm, ["scratch"], by=people["supervisor"], seen_through=alarm.evidence.latest("id").id
    )
    assert sorted(Label.objects.accepted().values_list("excerpts__capture", flat=True)) == others


def test_naming_keeps_the_span(shift, people):
    alarm = shift.hear("xxxxxx")
    second = alarm.evidence.order_by("id")[1]
    reviews.submit(alarm, by=people["operator"], decision="confirm", end=second.end)
    reviews.name(
        alarm, ["rub"], by=people["supervisor"], seen_through=alarm.evidence.latest("id").id
    )
    assert Label.objects.accepted().get().excerpts.count() == 2
