"""Log lines are structured, and hold no secret."""

import json
import logging
import sys
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plant import logs
from plant.redaction import redact


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("postgres://me:s3cret@db:5432/harken.", "postgres://***@db:5432/***."),
        ("to 'redis://:p@ss@[::1]:6379/0':", "to 'redis://***@[::1]:6379/***':"),
        ("mqtts://me:a/b@broker", "mqtts://***"),
        ("slack://T1/B2/XyZ failed", "slack://*** failed"),
        ("tgram://123:AAA/chat", "tgram://***"),
        ("https://hooks.example/T/me@x/XyZ", "https://***"),
        ("https://s3.example/a?X-Amz-Signature=f00", "https://s3.example/***"),
        ("exceeded with url: /T1/XyZ (timed out)", "exceeded with url: *** (timed out)"),
        ("host=db password='a b' user=me", "host=db password=*** user=me"),
        ("It is at http://127.0.0.1:8000 now", "It is at http://127.0.0.1:8000 now"),
    ],
)
def test_only_a_urls_scheme_and_host_are_left(text, left):
    assert redact(text) == left


@settings(max_examples=200, derandomize=True)
@given(st.text("@:/?#%'\\\"),.=&", max_size=4), st.sampled_from(["redis", "https", "mailto"]))
def test_no_piece_of_a_password_is_left(odd, scheme):
    left = redact(f"{scheme}://me:QQ{odd}ZZ@host:1/0 failed")
    assert "QQ" not in left
    assert "ZZ" not in left


def test_a_configured_password_is_hidden_outside_its_url(monkeypatch):
    monkeypatch.setenv("HARKEN_MQTT_URL", f"mqtt://me:{quote('two words')}@broker")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wJalrXUtnFEMI")
    assert redact("bad login two words, or wJalrXUtnFEMI") == "bad login ***, or ***"


def line(formatter):
    secret = "s3" + "cret"
    try:
        raise ValueError(f"no way to redis://:{secret}@cache/0")
    except ValueError:
        url = [f"ntfy://{secret}"]
        record = logging.LogRecord("x", 40, "", 0, "Sending to %s", tuple(url), sys.exc_info())
    record.request = f"/setup/welcome/?key={secret}"  # as Django attaches
    with logs.about(job="score.capture"):
        logs.Private().filter(record)
    return formatter.format(record)


def test_a_json_line_names_its_job_and_has_a_traceback_with_no_secret():
    said = json.loads(text := line(logs.Json()))
    assert "\n" not in text
    assert "s3cret" not in text
    assert (said["level"], said["role"], said["job"]) == ("ERROR", "command", "score.capture")
    assert said["message"] == "Sending to ntfy://***"
    assert said["traceback"].startswith("Traceback")
    assert said["traceback"].endswith("ValueError: no way to redis://***@cache/***")


def test_so_has_a_line_of_text():
    text = line(logs.Text())
    assert "ERROR [command, score.capture] x: Sending to ntfy://***\nTraceback" in text
    assert "s3cret" not in text
