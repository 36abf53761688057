"""Signing in through OpenID Connect, with a provider on loopback."""

import time

import httpx
import jwt
import oidc_provider_mock
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from harken import provider
from plant import people as service
from plant.models import Role, User
from tests.services import free_port

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # the mock's own


@pytest.fixture(scope="module")
def issuer():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with oidc_provider_mock.run_server_in_thread(require_nonce=True) as server:
            yield f"http://localhost:{server.server_port}"


@pytest.fixture
def arrive(client, settings, issuer):
    """Follows the link, signs in at the provider, and gives Harken's answer on coming back."""
    settings.OIDC_ISSUER = issuer
    settings.OIDC_RP_CLIENT_ID, settings.OIDC_RP_CLIENT_SECRET = "harken", "the client's secret"

    def arrive(subject, on_the_way=lambda: None, next="/alarms/", **claims):
        with httpx.Client() as browser:
            browser.put(f"{issuer}/users/{subject}", json=claims).raise_for_status()
            there = client.get("/login/oidc/", {"next": next}).url
            back = browser.post(there, data={"sub": subject}).headers["Location"]
        on_the_way()
        return client.get(back)

    return arrive


def signed_in(client):
    user = client.get("/account/").wsgi_request.user
    return user if user.is_authenticated else None


def test_a_newcomer_is_an_operator_until_an_admin_says_otherwise(client, people, arrive):
    assert b"/login/oidc/?next=/alarms/" in client.get("/login/?next=/alarms/").content
    assert arrive("7", preferred_username="Kim Lee", role="admin").url == "/alarms/"
    kim = signed_in(client)
    assert (kim.username, kim.role, kim.has_usable_password()) == ("Kim.Lee", "operator", False)

    service.set_role(kim, Role.SUPERVISOR, by=people["admin"])
    client.logout()
    assert arrive("7", next="https://other.example/", preferred_username="renamed").url == "/"
    assert (signed_in(client), signed_in(client).role) == (kim, "supervisor")


def test_a_link_with_an_error_signs_no_one_out(client, people, arrive):
    arrive("7", preferred_username="kim")
    client.get("/login/oidc/callback/?error=access_denied")
    assert signed_in(client).username == "kim"


def test_no_name_or_address_leads_to_another_s_login(client, people, arrive):
    User.objects.filter(username="admin").update(email="boss@example.com")
    for subject, name in [("admin", "Admin-2"), ("8", "Admin-3")]:
        arrive(subject, preferred_username="Admin", email="boss@example.com")
        assert (signed_in(client).username, signed_in(client).role) == (name, "operator")


def test_a_disabled_person_stays_out(client, people, arrive):
    arrive("7", email="kim@example.com")
    service.set_enabled(signed_in(client), False, by=people["admin"])
    assert not signed_in(client)
    assert arrive("7", email="new@example.com").status_code == 403
    assert not signed_in(client)


def test_a_token_for_another_app_or_from_another_issuer_is_refused(arrive, issuer):
    key = rsa.generate_private_key(65537, 2048)

    def subject_of(**claims):
        good = {"iss": issuer, "aud": "harken", "sub": "7", "exp": time.time() + 60}
        token = jwt.encode(good | claims, key, "RS256")
        return provider.Exchange().get_payload_data(token, key.public_key())["sub"]

    assert subject_of(iat=time.time() + 20) == "7"  # clocks differ
    for wrong in [{"aud": "another"}, {"iss": "https://other.example"}, {"exp": 1}]:
        with pytest.raises(jwt.InvalidTokenError):
            subject_of(**wrong)


def test_a_return_counts_only_in_the_browser_that_left(client, people, arrive):
    assert arrive("7", on_the_way=client.cookies.clear).status_code == 403
    assert not signed_in(client)


def test_passwords_work_while_the_provider_is_down(client, people, settings, caplog):
    settings.OIDC_ISSUER = f"http://127.0.0.1:{free_port()}"
    assert b"use a password" in client.get("/login/oidc/").content
    assert "ConnectionError" in caplog.text
    client.post("/login/", {"username": "admin", "password": "a long password"})
    assert signed_in(client) == people["admin"]


def test_it_is_closed_until_it_is_set_and_there_is_an_admin(client, db, settings, issuer):
    settings.OIDC_ISSUER = issuer
    assert client.get("/login/oidc/").status_code == 404
    service.add("admin", Role.ADMIN, "a long password")
    settings.OIDC_ISSUER = ""
    assert client.get("/login/oidc/").status_code == 404
    assert b"oidc" not in client.get("/login/").content
