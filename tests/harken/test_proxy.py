"""Behind a reverse proxy that speaks TLS."""

import os
import runpy
import subprocess
import sys

import pytest

from ml_core.errors import Refusal
from tests.visitors import Visitor, stack

BEHIND = {"HARKEN_HTTPS": "1", "HARKEN_ALLOWED_HOSTS": "harken.example"}
HOST = "harken.example:8443"
PROXY, ELSEWHERE = "127.0.0.1", "192.0.2.9"


def settings_of(module, monkeypatch, **environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return runpy.run_path(sys.modules[f"harken.settings.{module}"].__file__)


@pytest.fixture
def app(settings, monkeypatch, transactional_db, people):
    for name, value in settings_of("web", monkeypatch, **BEHIND).items():
        if name.startswith(("SECURE_", "ALLOWED_", "SESSION_", "CSRF_")):
            setattr(settings, name, value)
    return stack()


def forwarded(app, client, by=PROXY):
    headers = {"X-Forwarded-Proto": "https", "X-Forwarded-For": client}
    return Visitor(app, by, f"http://{HOST}", headers)


def sign_in(visitor, password="a long password", origin=f"https://{HOST}"):
    token = "t" * 32
    form = {"username": "admin", "password": password, "csrfmiddlewaretoken": token}
    headers = {"Origin": origin, "Cookie": f"csrftoken={token}"}
    return visitor.post("/login/", data=form, headers=headers)


def test_django_finds_nothing_amiss_and_files_are_private(tmp_path):
    command = [sys.executable, "manage.py", "check", "--deploy"]
    environment = os.environ | BEHIND | {"HARKEN_HOME": str(home := tmp_path / "home")}
    said = subprocess.check_output(command, env=environment, text=True, umask=0)
    assert said.strip() == "System check identified no issues (0 silenced)."
    assert (home / "secret-key").is_file()
    assert not [path for path in [home, *home.rglob("*")] if path.stat().st_mode & 0o077]


@pytest.mark.embedded
def test_a_login_is_held_to_tls_and_to_its_own_origin(app):
    visitor = forwarded(app, "192.0.2.1")
    assert sign_in(visitor, origin="https://other.example").status_code == 403
    response = sign_in(visitor)
    assert response.status_code == 302
    assert [cookie.secure for cookie in response.cookies.jar] == [True, True]
    assert response.headers["Strict-Transport-Security"].startswith("max-age=31536000")
    assert "default-src 'self';" in response.headers["Content-Security-Policy"]
    assert visitor.get("/login/", headers={"Host": "other.example"}).status_code == 400


@pytest.mark.embedded
def test_only_the_proxy_is_believed_and_probes_need_none(app):
    response = forwarded(app, "192.0.2.1", by=ELSEWHERE).get("/login/")
    assert response.headers["Location"] == f"https://{HOST}/login/"
    assert "stopped" in Visitor(app).get("/healthz").json()
    assert Visitor(app).post("/api/v1/captures/").status_code == 401  # and never a redirect


@pytest.mark.embedded
def test_wrong_passwords_count_against_the_client_and_not_the_proxy(app):
    for claimed in range(10):  # the proxy puts the true address after any that the client gives
        sign_in(forwarded(app, f"198.51.100.{claimed}, 192.0.2.1"), "wrong")
    assert sign_in(forwarded(app, "192.0.2.1")).status_code == 429
    assert sign_in(forwarded(app, "192.0.2.2")).status_code == 302


def test_hosts_can_share_a_secret_key(monkeypatch):
    assert settings_of("people", monkeypatch, HARKEN_SECRET_KEY="k" * 50)["SECRET_KEY"] == "k" * 50


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        ("people", "HARKEN_SECRET_KEY", "short"),
        ("people", "HARKEN_OIDC_ISSUER", "http://login.example"),
        ("people", "HARKEN_OIDC_ISSUER", "https://login.example"),  # with no client
        ("web", "HARKEN_API_RATE", "many"),
    ],
)
def test_a_setting_that_will_not_do_is_refused_by_name(monkeypatch, module, name, value):
    with pytest.raises(Refusal, match=name):
        settings_of(module, monkeypatch, **{name: value})
