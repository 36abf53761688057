"""No request, however odd, is a 500."""

import json
import os

import hypothesis
import pytest
import requests
import schemathesis
from django.db import transaction

from tests.visitors import Visitor, stack

EXAMPLES = int(os.environ.get("HARKEN_TEST_EXAMPLES", 4))  # for each operation


@pytest.fixture
def admin(client, people):
    client.force_login(people["admin"], "django.contrib.auth.backends.ModelBackend")
    return client


def test_schemathesis_finds_no_server_error(client, api, shift):
    shift.hear("..xx")
    admin, answers = api("admin"), set()
    schema = schemathesis.openapi.from_dict(client.get("/api/schema/?format=json").json())
    for operation in (found.ok() for found in schema.get_all_operations()):
        answers |= fuzz(operation, admin)
    assert answers >= {200, 201, 400, 404}
    assert max(answers) < 500


def fuzz(operation, admin):
    """Chance would never name a row or a machine that exists, so most cases are given one."""
    answers, path = set(), operation.path.removeprefix("/api/v1/")
    rows = admin.get(path.partition("/")[0] + "/").json().get("results")
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @hypothesis.settings(
        derandomize=True,
        max_examples=EXAMPLES,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=[hypothesis.Phase.generate],
    )
    @hypothesis.given(hypothesis.strategies.one_of(modes), hypothesis.strategies.integers(0, 3))
    def send(case, luck):
        if luck < 3 and rows and "{id}" in path:
            case.path_parameters = {"id": rows[0]["id"]}
        if luck < 3 and isinstance(case.body, dict) and "machine" in case.body:
            case.body["machine"] = "fan-1"
        with transaction.atomic():
            answers.add(as_sent(case, admin).status_code)
            transaction.set_rollback(True)

    send()
    return answers


def as_sent(case, admin):
    try:
        sent = requests.Request(**case.as_transport_kwargs(base_url="http://testserver")).prepare()
    except UnicodeEncodeError:  # no client could send it
        hypothesis.reject()
    path, kind = sent.path_url.removeprefix("/api/v1/"), sent.headers.get("Content-Type", "")
    return admin.generic(sent.method, path, sent.body or b"", kind)


@pytest.mark.parametrize("text", ["a\0b", "\ud800"])
def test_text_that_no_database_holds_is_refused(api, shift, text):
    alarm = shift.hear("xx").id
    for action, field in [("assign", "to"), ("comment", "text"), ("reviews", "decision")]:
        body = json.dumps({field: text})
        response = api("admin").generic(
            "POST", f"alarms/{alarm}/{action}/", body, "application/json"
        )
        assert (response.status_code, list(response.json())) == (400, [field])


def test_a_nul_in_any_query_or_form_is_refused(admin, api, machine):
    assert admin.get(f"/machines/{machine.id}/trend.json?kind=%00").status_code == 400
    assert admin.post("/account/", {"anything": "a\0b"}).status_code == 400
    assert api("admin").get("model-versions/1/labels/?machine=%00").status_code == 400


def test_an_id_of_over_64_bits_is_refused(admin, shift):
    shift.hear("..")
    assert admin.get(f"/evidence/{2**64}/figures.json").status_code in (400, 404)
    ticked = {"answer": "healthy", "ticked": 2**64}
    assert admin.post("/alarms/spot-checks/", ticked).status_code == 400


@pytest.mark.parametrize("parameter", ["charset=idna", "charset=utf-16", "a*=nonesuch''%41"])
def test_an_odd_charset_is_refused(parameter):
    headers = {"Content-Type": f"multipart/form-data; boundary=b; {parameter}"}
    assert Visitor(stack()).post("/login/", headers=headers).status_code == 400
