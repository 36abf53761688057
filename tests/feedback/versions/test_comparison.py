from dataclasses import replace

import pytest
from django.db import transaction

from detection import costs, deployments
from detection.models import ModelVersion
from feedback.versions import comparison, datasets, recent, runs
from ml_core import model
from ml_core.evaluation import wording
from tests import sounds


@pytest.fixture
def compare(people):
    def compare(machine, change):
        """A baseline from the healthy labels as `change` leaves them."""
        dataset = datasets.freeze(runs.start("sound", by=people["admin"]))
        fitted = model.fit(change(datasets.examples(dataset.learned)), method="baseline")
        return comparison.compare(fitted, dataset, [machine])

    return compare


def test_a_candidate_that_would_nag_shows_it_on_recent_running(machine, teach, work, send, compare):
    teach(sounds.healthy, range(20), "normal")
    teach(sounds.humming, range(20, 30), "normal")
    work()
    sent = [send(make) for make in (sounds.healthy, sounds.humming, sounds.humming)]
    lately = compare(machine, lambda examples: examples[:20])["recent"]
    per_week, flagged = lately["measures"]
    assert per_week["live"]["value"] == 0 < per_week["candidate"]["value"]
    assert [cell.value for cell in wording.rows([flagged])[0].cells] == ["0", "2"]
    assert set(lately["newly_flagged"]) == {each.predictions.get().id for each in sent[1:]}


def test_a_miss_costs_what_the_plant_says_of_that_fault_on_that_machine(
    watched, teach, people, compare, monkeypatch
):
    monkeypatch.setattr(datasets, "_bucket", lambda episode: 0)
    teach(sounds.faulty, range(100, 106), "leak")
    sheet = replace(costs.sheet(), by_fault={"leak": 40}, criticality={watched.id: 2})
    costs.save(sheet, by=people["admin"])
    found = compare(watched, lambda examples: [replace(e, labels=("normal",)) for e in examples])
    cost = found["measures"][0]
    assert (found["gate"], cost["live"]["value"], cost["candidate"]["value"]) == ("failed", 0, 80)


def test_a_version_that_goes_live_meanwhile_was_not_compared_with(watched, compare, monkeypatch):
    live, summed = watched.deployments.get().version_id, recent.summed
    other = ModelVersion.objects.create(kind="sound", folder_name="other", miss_cost=10)
    monkeypatch.setattr(
        recent,
        "summed",
        transaction.atomic(lambda x: deployments.deploy(other, [watched]) or summed(x)),
    )
    assert compare(watched, list)["against"] == {str(watched.id): live}


def test_the_few_clips_that_an_edge_agent_sends_give_no_alarms_a_week(watched, send, compare):
    unheard, *_sent = (send(sounds.healthy) for _ in range(3))
    watched.captures.filter(id=unheard.id).update(sha256="")
    measures = compare(watched, list)["recent"]["measures"]
    assert [(each["name"], each["episodes"]) for each in measures] == [("flagged", 2)]
