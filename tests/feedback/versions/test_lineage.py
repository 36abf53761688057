from dataclasses import replace
from datetime import timedelta

import pytest
import soundfile

from feedback.baselines import rebaselining
from feedback.imports import table_imports
from feedback.labelling import labels
from feedback.models import Excerpt
from feedback.reviewing import reviews, spot_checks
from feedback.versions import exporting, lineage, runs
from ml_core import archives, folders
from ml_core.sound import reading
from ml_core.tables.files import TableFile
from plant import readings as feeds
from plant.stored import Stored
from tests import readings, sounds

LOGIN = "django.contrib.auth.backends.ModelBackend"


def marked(api, version_id):
    return api("operator").get(f"model-versions/{version_id}/").json()["withdrawn_labels"]


def test_a_verdict_leads_to_its_people_and_a_withdrawal_marks_its_version(
    watched, send, teach, people, work, api, client
):
    for _ in range(2):
        send(sounds.humming)
    alarm = watched.alarms.get()
    answer = {"decision": "override", "cause": "new_normal", "reason": "A new drive."}
    review = reviews.submit(alarm, by=people["operator"], **answer)
    reviews.approve(review, by=people["supervisor"])
    run = runs.start("sound", by=people["admin"])
    work()
    run.refresh_from_db()
    id = run.version_id
    api("admin").post(f"model-versions/{id}/promote/", {"reason": "It is harmless."})
    clip = send(sounds.healthy)

    [verdict] = api("operator").get(f"predictions/?capture={clip.id}").json()["results"]
    listed = api("operator").get(f"model-versions/{verdict['model_version']}/labels/").json()
    assert listed["count"] == 31
    expected = {"author": "operator", "approved_by": "supervisor", "alarm": alarm.id}
    assert listed["results"][0].items() >= expected.items()
    assert marked(api, id) == 0

    client.force_login(people["admin"], LOGIN)
    assert f"/models/versions/{id}/" in client.get(f"/clips/{clip.id}/").text
    assert (
        f"/models/versions/{alarm.trigger.version_id}/" in client.get(f"/alarms/{alarm.id}/").text
    )
    evidence = f"/models/labels/{review.labels.get().id}/"
    assert evidence in client.get(f"/models/versions/{id}/").text
    assert client.get(evidence).url == f"/alarms/{alarm.id}/"

    reviews.withdraw(review, by=people["second"], note="It was a bearing.")
    assert (marked(api, id), marked(api, alarm.trigger.version_id)) == (1, 0)
    [gone] = api("operator").get(f"model-versions/{id}/labels/?use=withdrawn").json()["results"]
    assert gone["approved_by"] == "supervisor"
    teach(sounds.healthy, [0], "leak")  # which supersedes a healthy label
    versions = api("operator").get("model-versions/").json()["results"]
    assert [version["withdrawn_labels"] for version in versions] == [2, 1]
    assert "Learned 2 withdrawn labels" in client.get("/models/").text
    assert "2 labels that it learned from" in client.get(f"/models/runs/{run.id}/").text
    assert lineage.people(lineage.labels(run, "learned")) == [
        (None, 30, 0),
        ("operator", 1, 0),
        ("supervisor", 0, 1),
    ]


def test_a_new_baseline_marks_the_old_one_and_an_undone_import_the_new(sensed, people, work, api):
    old, by = sensed.deployments.get().version, people["supervisor"]
    start = sensed.labels.get().start
    struck = {"start": start, "end": start + timedelta(minutes=3)}
    proposal = rebaselining.propose(sensed, "sensors", "strike", by=by, **struck)
    work()
    proposal.refresh_from_db()
    new = proposal.run.version
    assert (marked(api, old.id), marked(api, new.id)) == (0, 0)
    rebaselining.accept(proposal, by=by)
    assert (marked(api, old.id), marked(api, new.id)) == (1, 0)
    table_imports.undo(sensed.imports.get(), by=people["admin"])
    assert marked(api, new.id) == 1


def test_a_spot_check_names_who_approved_it(shift, people):
    shift.hear(".")
    check = shift.machine.spot_checks.create(prediction=shift.machine.predictions.get())
    spot_checks.answer(check, by=people["operator"], answer="healthy")
    spot_checks.approve(check, by=people["supervisor"])
    assert list(lineage.approvers(shift.machine.labels.all()).values()) == ["supervisor"]


@pytest.mark.parametrize("subtype", ["PCM_16", "FLOAT"])
def test_part_of_a_clip_is_exported_alone_and_always_alike(machine, teach, tmp_path, subtype):
    def clip(seed):
        soundfile.write(file := tmp_path / "clip.wav", sounds.samples(seed), 16000, subtype)
        return file.read_bytes()

    teach(clip, [0], "normal")
    Excerpt.objects.update(start_s=0.5, end_s=2)
    archives.copy(exporting.labels("sound", by=None), tmp_path / "out")
    [example] = folders.scan(tmp_path / "out")
    assert (
        reading.read(example.source) == reading.read(machine.captures.get().path, (0.5, 2))
    ).all()
    assert b"PEAK" not in example.source.read_bytes()[:200]  # the chunk that holds the time


def test_any_names_give_folders_of_their_own_inside_the_export(db, teach, tmp_path):
    for seed, name in enumerate(["../a", "_./a", "/etc", ".hidden", "__MACOSX", "b\\..\\c"]):
        teach(sounds.healthy, [seed], "normal", machine=name)
    teach(sounds.faulty, [9], "../i/o", machine="/etc")
    archives.copy(exporting.labels("sound", by=None), tmp_path / "deep" / "out")
    examples = folders.scan(tmp_path / "deep" / "out")
    assert (len(examples), len({example.machine for example in examples})) == (7, 6)
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["out"]


def test_channels_keep_their_names_and_a_lone_row_is_a_table(machine, tmp_path):
    table = readings.pump(readings.ago(500), 5)
    names = ("=1+1", "Temp (mm)", "-DI [x]", *table.channels[3:])
    feeds.receive(machine, replace(table, channels=names, units={}))
    labels.on_readings(Stored(machine.id), [(table.span[0],) * 2], ["normal"], "declared", None)
    archives.copy(exporting.labels("sensors", by=None), tmp_path / "out")
    [example] = folders.scan(tmp_path / "out")
    [back] = TableFile(example.source, "Asia/Seoul", None).tables()
    assert (back.channels, back.times_us.tolist()) == (names, table.times_us[:1].tolist())
