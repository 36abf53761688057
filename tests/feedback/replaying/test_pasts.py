import pytest

from detection import deployments
from detection.models import ModelVersion
from feedback.replaying import pasts
from tests import sounds


def test_only_the_live_versions_scores_stand_in_for_clips_that_are_gone(watched, send):
    kept, own, older = (send(sounds.healthy) for _ in range(3))
    watched.captures.filter(source="feed").exclude(id=kept.id).update(cleared=True)
    other = ModelVersion.objects.create(kind="sound", folder_name="older", miss_cost=10)
    older.predictions.update(version=other)
    model = deployments.live(watched, "sound").model
    past = pasts.replay(model, watched, 100, recall=True)
    assert [each.score for _at, each in past.running] == pytest.approx([kept.score, own.score])
