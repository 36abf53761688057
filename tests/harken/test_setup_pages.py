import json
import shlex

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from detection import register
from detection.models.notifications import Recipient
from harken.pages.setup import account
from harken.rates import Rate
from plant import first_admin, keys
from plant import people as logins
from plant.models import Machine, Role, User
from tests import sounds

PASSWORD, NEW = "a long password", {"password": "a newer one", "again": "a newer one"}
PAGES = ["", "machines/", "machines/new/", "areas/", "people/", "keys/", "keys/new/"]


def signed_in(name, password=PASSWORD):
    client = Client()
    client.post("/login/", {"username": name, "password": password})
    return client


def is_signed_in(client):
    return client.get("/account/").status_code == 200


@pytest.fixture
def admin(people):
    return signed_in("admin")


def test_only_the_link_claims_an_installation_and_only_once(client, db):
    assert "printed a link" in client.get("/login/").text
    for wrong in ("", "?code=", "?code=é", f"?code={first_admin.code()[:-1]}"):
        assert client.post(f"/setup/welcome/{wrong}", {"name": "eve", **NEW}).status_code == 403

    link = f"/setup/welcome/?code={first_admin.code()}"
    assert client.post(link, {"name": "kim", **NEW, "again": "a slip"}).status_code == 400
    client.post(link, {"name": "kim", **NEW})
    Client().post(link, {"name": "eve", **NEW})
    assert list(User.objects.values_list("username", "role")) == [("kim", "admin")]
    assert client.get("/setup/").status_code == 200
    assert "printed a link" not in Client().get("/login/").text


def test_each_step_of_the_start_is_done_when_it_really_is(db, teach, work):
    kim = logins.add("kim", Role.ADMIN, PASSWORD)
    client = signed_in("kim")

    def start():
        return client.get("/setup/")

    assert start().context["next"] == "machine"
    register.add("fan-1", by=kim)
    assert start().context["next"] == "data"
    assert "/import/readings/?machine=fan-1" in start().text
    teach(sounds.healthy, range(3), "normal")
    work()
    assert start().context["next"] == "live"
    assert "3 of 8 healthy clips" in start().text
    teach(sounds.healthy, range(3, 8), "normal")
    work()
    assert start().context["next"] == "people"
    client.post("/setup/people/", {"name": "lee", "role": "operator", **NEW})
    assert start().context["next"] == "notified"
    Recipient.objects.create(name="fitters")
    assert start().context["next"] is None


def test_machines_are_found_by_any_words_of_name_type_and_area(admin, people):
    for name, area in {"Ölpumpe 1": "Hall", "Ölpumpe 2": "Yard", "fan": "", "old": "Hall"}.items():
        machine = register.add(name, area=area, by=people["admin"])
    admin.post(f"/setup/machines/{machine.id}/", {"action": "retire"})

    def found(query):
        return [m.name for m in admin.get(f"/setup/machines/?{query}").context["page"]]

    assert found("q=yard+öl") == ["Ölpumpe 2"]
    assert (found("area=hall"), found("area="), found("retired")) == (
        ["Ölpumpe 1"],
        ["fan"],
        ["old"],
    )


def test_ticked_machines_move_together(admin):
    ids = [Machine.objects.create(name=name).id for name in "abc"]
    admin.post("/setup/machines/", {"machines": ids[:2], "area": "Yard"})
    assert list(Machine.objects.values_list("area", flat=True)) == ["Yard", "Yard", ""]


def test_a_refused_edit_keeps_what_was_typed_and_changes_nothing(admin, machine):
    Machine.objects.create(name="pump")
    shown = admin.post(f"/setup/machines/{machine.id}/", {"name": "PUMP", "area": "Yard"})
    assert (shown.status_code, 'value="Yard"' in shown.text) == (400, True)
    assert not Machine.objects.filter(area="Yard").exists()


def test_a_spreadsheet_changes_nothing_until_its_preview_is_accepted(admin):
    file = SimpleUploadedFile("plant.csv", "Name;Area\n<script>;=1+1\n펌프;\n".encode())
    preview = admin.post("/setup/machines/spreadsheet/", {"files": file})
    assert "<td>&lt;script&gt;</td>" in preview.text
    form = {"rows": preview.context["rows"], "digest": preview.context["plan"].digest}
    assert admin.post("/setup/machines/spreadsheet/", {**form, "rows": "x"}).status_code == 400
    assert not Machine.objects.exists()
    admin.post("/setup/machines/spreadsheet/", form)
    assert list(Machine.objects.values_list("name", "area")) == [("<script>", "=1+1"), ("펌프", "")]


def test_a_key_is_shown_once_in_commands_that_keep_a_name_as_text(admin):
    machine = Machine.objects.create(name='@it\'s $(a) "펌프"')
    form = {"name": "gateway", "scope": "chosen", "machines": [machine.id]}
    shown = admin.post("/setup/keys/new/", form).context
    commands = {name: shlex.split(text) for name, text in shown["commands"].items()}
    assert f"machine={machine}" in commands["capture"]
    assert json.loads(commands["test"][-1]) == {"machine": machine.name, "rows": []}
    assert keys.bearer(f"Bearer {shown['secret']}").machines.get() == machine
    assert admin.post("/setup/keys/new/", form).status_code == 409  # the page is loaded again
    assert shown["secret"] not in admin.get("/setup/keys/").text


def test_a_new_password_ends_a_lock_out_and_the_old_sessions(admin, people):
    before = signed_in("operator")
    for _ in range(10):
        signed_in("operator", "a wrong one")
    admin.post(f"/setup/people/{people['operator'].id}/", {"action": "password", **NEW})
    assert not is_signed_in(before)
    assert is_signed_in(signed_in("operator", NEW["password"]))


def test_disabling_signs_a_person_out(admin, people):
    before = signed_in("operator")
    assert is_signed_in(before)
    admin.post(f"/setup/people/{people['operator'].id}/", {"action": "disable"})
    assert not is_signed_in(before)
    assert not is_signed_in(signed_in("operator"))


def test_one_s_own_password_changes_only_with_the_present_one(people):
    client, form = signed_in("operator"), {"action": "password", **NEW}
    assert client.post("/account/", {**form, "current": "a guess"}).status_code == 400
    assert is_signed_in(signed_in("operator"))
    client.post("/account/", {**form, "current": PASSWORD})
    assert is_signed_in(client)
    assert is_signed_in(signed_in("operator", NEW["password"]))


def test_an_admin_cannot_set_their_own_password_without_the_present_one(admin, people):
    answer = admin.post(f"/setup/people/{people['admin'].id}/", {"action": "password", **NEW})
    assert "under Your account, with the present one" in answer.text
    assert not is_signed_in(signed_in("admin", NEW["password"]))
    assert is_signed_in(signed_in("admin"))


def test_the_present_password_cannot_be_guessed_at_for_long(people, monkeypatch):
    monkeypatch.setattr(account, "tries", Rate(account.tries.most, span_s=10**9))
    client, form = signed_in("operator"), {"action": "password", **NEW}
    for _ in range(10):
        client.post("/account/", {**form, "current": "a guess"})
    assert "Too many tries" in client.post("/account/", {**form, "current": PASSWORD}).text
    assert is_signed_in(signed_in("operator"))


def test_anyone_issues_and_revokes_their_own_tokens_and_no_other_s(people):
    client, other = signed_in("operator"), logins.issue_token(people["admin"])
    own = client.post("/account/", {"action": "issue", "name": "script"}).context["secret"]
    assert logins.bearer(f"Bearer {own}") == people["operator"]
    for person in ("admin", "operator"):
        client.post("/account/", {"action": "revoke", "token": people[person].tokens.get().id})
    assert logins.bearer(f"Bearer {own}") is None
    assert logins.bearer(f"Bearer {other}") == people["admin"]


def test_pages_take_as_many_queries_for_a_larger_plant(admin, people):
    def queries(numbers):
        for number in numbers:
            machine = register.add(f"pump-{number}", area=f"{number}", by=people["admin"])
            machine.channels.create(name="flow")
            keys.issue(f"key-{number}", [machine], by=people["admin"])
            logins.issue_token(logins.add(f"person-{number}", Role.OPERATOR, PASSWORD))
        with CaptureQueriesContext(connection) as made:
            assert {admin.get(f"/setup/{page}").status_code for page in PAGES} == {200}
        return len(made)

    assert queries([0]) == queries(range(1, 9))
