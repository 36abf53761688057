"""The pages and the command that label from a log."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from feedback.models import Label, Log
from harken import cli, home
from harken.commands import logs as command
from ml_core.errors import Refusal
from ml_core.results import iso
from tests import logs

CHOSEN = {
    **{"machine:F1": "fan-1", "before_days": "3", "quiet_days": "21", "matters": ["E1", "E3"]},
    **{"fault:E1": "leak", "fault:E2": "wear", "fault:E3": "leak"},
}


@pytest.fixture
def admin(client, people):
    client.force_login(people["admin"], "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def run(db, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(home, "open_installation", lambda: None)

    def run(text, options):
        (file := tmp_path / "log.csv").write_text(text)
        command.run(cli.parser().parse_args(["import-log", str(file), *options.split()]))
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return run


def upload(admin, text):
    file = SimpleUploadedFile("log.csv", text.encode())
    return admin.post("/import/logs/", {"timezone": "UTC", "files": file}).url


def test_a_log_is_previewed_before_it_is_accepted_and_can_be_undone(admin, machine, bring):
    url = upload(admin, logs.text())
    assert 'value="seal leak"' in admin.get(url).text
    assert (
        "Import its readings" in admin.post(url, {"action": "preview", **CHOSEN}, follow=True).text
    )
    bring(logs.history())
    assert "Label 3 episodes" in admin.get(url).text
    titles = admin.get(f"{url}timeline.json").json()["machine-0"]["layout"]["annotations"]
    assert [title["text"].strip() for title in titles[:2]] == ["<b>healthy</b>", "<b>leak</b>"]

    changed = {"action": "accept", **CHOSEN, "matters": ["E1", "E2", "E3"]}
    assert "look at this preview first" in admin.post(url, changed, follow=True).text
    assert not Label.objects.exists()
    admin.post(url, changed)
    assert Label.objects.accepted().count() == 5
    assert "Nothing is new" in admin.post(url, changed, follow=True).text
    admin.post(url, {"action": "undo"})
    assert not Label.objects.accepted().exists()


def test_a_log_that_cannot_be_read_can_be_read_otherwise_or_discarded(admin):
    url = upload(admin, "when,who,what\n01/02/2024 10:00,P1,leak\n")
    assert "choose a date order" in admin.get(url).text
    read = {"action": "read", "timezone": "UTC", "date_order": "dmy", "machine": "who"}
    assert 'name="machine:P1"' in admin.post(url, read, follow=True).text
    admin.post(url, {"action": "discard"})
    assert not Log.objects.exists()


def test_the_command_lists_codes_previews_labels_and_adds_nothing_twice(run, machine, bring):
    bring(logs.history())
    assert run(logs.text(), "--preview")[1] == "E1 1 seal leak Seal leak"
    options = "--machine f1=fan-1 --code e* --code E1,E3=leak"
    assert run(logs.text(), f"{options} --preview")[2:5] == [
        "healthy 1 743.0 0.0 743.0 0",
        "leak 2 144.0 48.0 144.0 0",
        "bearing hot 1 72.0 48.0 72.0 0",
    ]
    assert not Log.objects.exists()
    assert run(logs.text(), options)[-1] == "Labelled 3 episodes."
    assert run(logs.text(), options)[-1].startswith("Nothing is new")
    assert (Log.objects.count(), Label.objects.count()) == (1, 5)


def test_a_bare_file_needs_a_machine_and_gives_a_fault_not_yet_named(run, machine, bring):
    bring(logs.history())
    bare = f"start,end\n{iso(logs.day(5))},{iso(logs.day(6))}\n"
    with pytest.raises(Refusal, match="--machine NAME"):
        run(bare, "")
    run(bare, "--machine fan-1")
    assert Label.objects.get().classes == ("background",)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "say which codes"),
        ("--code E7", 'no code "E7"'),
        ("--code E1 --machine F2=fan-1", 'no machine "F2"'),
        ("--code E1", "import the readings first"),
    ],
)
def test_the_command_refuses_in_one_line(run, options, cause):
    with pytest.raises(Refusal, match=rf"^log\.csv: .*{cause}.*$"):
        run(logs.text(), options)
    assert not Log.objects.exists()
