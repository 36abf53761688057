import pytest

from detection.models import ModelVersion
from feedback.models import Replay
from feedback.replaying import pasts, replays
from tests import sounds, versions


def test_only_the_live_versions_scores_stand_in_for_clips_that_are_gone(watched, send):
    kept, own, older = (send(sounds.healthy) for _ in range(3))
    watched.captures.filter(source="feed").exclude(id=kept.id).update(cleared=True)
    other = ModelVersion.objects.create(kind="sound", folder_name="older", miss_cost=10)
    older.predictions.update(version=other)
    model = versions.live(watched, "sound").model
    past = pasts.replay(model, watched, 100, recall=True)
    assert [each.score for _at, each in past.running] == pytest.approx([kept.score, own.score])


def test_a_baseline_that_ends_during_its_replay_gets_none(watched, monkeypatch):
    replay = pasts.replay

    def replay_and_end(*arguments, **options):
        watched.deployments.all().delete()
        return replay(*arguments, **options)

    monkeypatch.setattr(pasts, "replay", replay_and_end)
    replays.refresh()
    assert not Replay.objects.exists()
