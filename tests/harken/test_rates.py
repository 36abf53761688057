from types import SimpleNamespace

import pytest

from harken import callers, limits, rates
from harken.pages import entrance
from plant import credentials, keys
from plant import people as service
from plant.models import DeviceKey
from tests.visitors import Visitor, bearing, stack

MACHINES = "/api/v1/machines/"


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: clock.now_s, now_s=3000.0)
    monkeypatch.setattr(rates, "time", clock)
    return clock


@pytest.fixture
def app(settings, monkeypatch, clock, transactional_db):
    settings.API_REQUESTS_A_SECOND = 2
    monkeypatch.setattr(limits, "STRANGERS", 3)
    return stack()


def statuses(visitor, *tokens):
    return [visitor.get(MACHINES, headers=bearing(token)).status_code for token in tokens]


def test_by_default_a_token_may_make_500_calls_a_second(clock):
    calls = limits.RateLimit(None).calls
    for _ in range(500):
        calls.count("token")
    assert not calls.is_spent("token")


@pytest.mark.embedded
def test_each_token_and_key_counts_by_itself(app, people, clock):
    one, other = (service.issue_token(people["admin"]) for _ in range(2))
    key, second_key = (keys.issue(name, None, by=people["admin"])[1] for name in "ab")
    visitor = Visitor(app)
    assert statuses(visitor, one, one, one, other) == [200, 200, 429, 200]
    assert statuses(visitor, key, key, key, second_key) == [403, 403, 429, 403]
    assert visitor.get(MACHINES, headers=bearing(one)).headers["Retry-After"] == "1"
    clock.now_s += 1
    assert statuses(visitor, one) == [200]


@pytest.mark.embedded
def test_bad_tokens_count_by_address_and_hold_up_no_good_one(app, people, clock):
    good, visitor = service.issue_token(people["admin"]), Visitor(app, "192.0.2.1")
    assert statuses(visitor, "a", "b", "c", "d", good) == [401, 401, 401, 429, 200]
    assert visitor.get(MACHINES).status_code == 429
    assert statuses(Visitor(app, "192.0.2.2"), "e") == [401]
    clock.now_s += limits.STRANGERS_SPAN_S
    assert statuses(visitor, "f") == [401]


def test_an_address_cannot_try_one_name_after_another(client, people, monkeypatch, clock):
    monkeypatch.setattr(entrance, "wrong_passwords", rates.Rate(3, 300))
    for name in "abc":
        assert client.post("/login/", {"username": name, "password": "x"}).status_code == 200
    right = {"username": "admin", "password": "a long password"}
    assert client.post("/login/", right).status_code == 429
    assert client.post("/login/", right, REMOTE_ADDR="192.0.2.2").status_code == 302


def test_a_token_or_a_key_is_known_in_one_query(people, django_assert_num_queries):
    token = service.issue_token(admin := people["admin"])
    key, secret = keys.issue("gateway", None, by=admin)
    with django_assert_num_queries(2):
        assert [callers.holder(f"Bearer {each}") for each in (token, secret)] == [admin, key]
    unmarked = DeviceKey.objects.create(name="old", digest=credentials.digest("0123"))
    assert callers.holder("Bearer 0123") == unmarked
