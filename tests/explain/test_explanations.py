import numpy as np
import pytest

from detection import deployments
from explain import explanations, report
from explain.models import Explanation


def test_an_alarm_is_explained_by_the_score_that_raised_it(alarm, work):
    work()
    record = alarm.trigger.explanation.record
    assert record["output"] == pytest.approx(alarm.trigger.score, rel=1e-4)
    assert np.sum(record["values"]) == pytest.approx(record["output"] - record["base"], rel=0.02)
    assert alarm.trigger.explanation.healthy.excerpts.get().label.statement == "normal"


def test_explaining_again_keeps_what_people_saw(alarm, work):
    work()
    seen = Explanation.objects.get()
    explanations.compute(alarm.trigger_id)
    assert Explanation.objects.get() == seen


def test_a_file_name_stays_text_in_the_report(alarm):
    model = deployments.load(alarm.trigger.version.folder)
    page = report.page("<img src=x>.wav", model.explain("fan-1", alarm.trigger.capture.path))
    assert "<title>&lt;img src=x&gt;.wav</title>" in page
