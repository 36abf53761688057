import numpy as np
import pytest

from ml_core import model
from ml_core.detector import Job
from ml_core.evaluation import crossing
from ml_core.examples import Example
from ml_core.tables.table import US, Table


def per_week(fitted, tested):
    report = crossing.validate([([], tested)], lambda *_: fitted, None, Job())
    return next(each for each in report["measures"] if each["name"] == "per_week")


def test_a_gap_in_a_table_is_not_running_time():
    def example(times_s):
        values = np.random.default_rng(len(times_s)).normal(size=(len(times_s), 2))
        return Example("a", Table((10**9 + times_s) * US, ("a", "b"), values), "", ("normal",), "a")

    fitted = model.fit([example(np.arange(400))], kind="sensors")
    found = per_week(fitted, [example(np.r_[0:300, 50_000:50_300])])
    assert found["running_s"] == pytest.approx(600, rel=0.2)


def test_a_lone_clip_has_no_part_in_the_alarms_a_week(studio, baseline):
    sounds = studio.sound("fan", seconds=40), studio.sound("fan", "blade rub")
    long, flagged = (studio.example("fan", sound) for sound in sounds)
    assert per_week(baseline, [long, flagged]) == per_week(baseline, [long])
