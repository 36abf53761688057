import math

from django.forms import model_to_dict
from django.utils import timezone

from detection.models import Prediction
from plant import bulk


def test_rows_come_back_as_those_that_django_stores(machine):
    now = timezone.now()
    same = {"machine": machine, "start": now, "end": now, "start_s": 0.1, "score": math.nan}
    same |= {"faults": ["fuite d'eau"], "limits": {"b": [None, 1], "a": [0, 2]}, "clear": True}
    Prediction.objects.create(end_s=1, **same)
    bulk.insert([Prediction(end_s=2, **same)])
    ours, theirs = (model_to_dict(p, exclude=["id", "end_s"]) for p in Prediction.objects.all())
    assert ours == theirs
    assert Prediction.objects.filter(chances__isnull=True).count() == 2
