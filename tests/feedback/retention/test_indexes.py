import copy

import pytest
from django.db import connection
from django.db.models import F

from detection.models import Prediction
from feedback.retention import rounds
from tests.aged import ago, window


def ask(query):
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()[0]


@pytest.mark.production
def test_indexes_that_folding_has_emptied_shrink(transactional_db, old):
    verdicts = [copy.copy(first) for first in [window(old, ago(1))] * 10_000]
    for place, verdict in enumerate(verdicts, 1):
        verdict.id, verdict.end_s = None, verdict.end_s + place
    Prediction.objects.bulk_create(verdicts)
    Prediction.objects.alias(place=F("id") % 120).exclude(place=0).delete()
    connection.cursor().execute("vacuum analyze")
    before = ask("select pg_relation_size('timeline')")
    connection.cursor().execute(
        "create index fed_ccnew on detection_prediction (id);"  # as a killed round leaves it
        "update pg_index set indisvalid = false where indexrelid = 'fed_ccnew'::regclass"
    )
    rounds.run()
    assert ask("select pg_relation_size('timeline')") < before / 10
    assert ask("select count(*) from pg_index where not indisvalid") == 0
