"""What arrives by each service, and what is said when it does not."""

import io
import json
import logging
import re
from pathlib import Path

import pytest
from apprise.plugins.slack import NotifySlack
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from detection.models.notifications import Notification, Recipient
from detection.notifications import recipients, services, site
from ml_core.errors import Refusal
from plant.models import AuditEntry
from tests import endpoints

ODD = "<script> =1+1 펌프 *a* [b](c) @channel <!here>"
JOINER = "\N{WORD JOINER}"


@pytest.fixture
def mail():
    with endpoints.serving(endpoints.Mail) as server:
        server.url = f"mailto://{server.place}?from=harken@plant.test&to=shift@plant.test"
        yield server


def test_a_webhook_carries_the_documented_fields(add, trouble, tick, web, settings):
    settings.TIME_ZONE = "Asia/Seoul"
    site.set_address("http://harken:8000/", by=None)
    add(url=f"{web.url}?token=a%2Fb")
    alarm = trouble(ODD, area="Hall", simulated=True)
    tick()
    [message], [fields] = web.got, web.got[0]["alarms"]
    assert web.paths == ["/hook?token=a%2Fb"]
    assert message["title"] == f"High priority: {ODD} (simulated), unfamiliar sound"
    assert re.search(r"Area: Hall\n.*Since: [-\d]+ [:\d]+ KST\n", message["message"], re.S)
    assert message["message"].endswith(f"\nhttp://harken:8000/alarms/{alarm.id}/")
    assert message["id"] == fields["id"] == f"alarm-{alarm.id}-alert-1"
    assert (fields["machine"], fields["priority"], fields["simulated"]) == (ODD, "high", True)
    assert fields["started_at"].endswith("+09:00")
    manual = (Path(__file__).parents[3] / "docs/reference/notifications.md").read_text()
    assert [name for name in fields if f"`{name}`" not in manual] == []


def test_a_name_stays_text_in_a_mail(add, trouble, tick, mail):
    assert add(url=mail.url).service == "E-mail to shift@plant.test"
    add("Shift in HTML", f"{mail.url}&format=html")
    alarm = trouble(ODD)
    alarm.problem = "leak\r\nBcc: x@plant.test"
    alarm.save()
    tick()
    plain, html = mail.got
    assert plain["Subject"] == f"High priority: {ODD}, leak Bcc: x@plant.test"
    assert plain["Bcc"] is None
    assert plain.get_content_type() == "text/plain"
    assert f"Machine: {ODD}" in plain.get_content()
    assert "<script>" not in html.get_body(["html"]).get_content()


def test_one_wrong_address_does_not_bring_the_others_copies(add, trouble, tick, mail):
    add(url=f"{mail.url},nobody@plant.test"), trouble(clear=False)
    tick(), tick(minutes=5)
    assert [message["To"] for message in mail.got] == ["shift@plant.test"]
    assert Recipient.objects.get().error == "Only some of its addresses were reached."


@pytest.mark.parametrize("url", ["rocket://aa/bb@{}", "mmost://{}/token"])
def test_a_name_stays_text_in_a_chat_that_reads_markdown(add, trouble, tick, web, url):
    site.set_address("http://harken-1.plant", by=None)
    add(url=url.format(web.place))
    alarm = trouble(ODD)
    tick()
    text = web.got[0]["text"]
    shown = MarkdownIt().render(text)
    assert "@channel" not in text
    assert shown.replace(JOINER, "").count(ODD.replace("<", "&lt;").replace(">", "&gt;")) == 2
    assert re.findall('href="(.*?)"', shown) == [f"http://harken-1.plant/alarms/{alarm.id}/"]


def test_a_name_calls_no_one_in_slack(add, trouble, tick, web, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", web.url)
    add(url="slack://T111/B222/abcdef"), trouble(ODD), tick()
    [message] = web.got
    assert "펌프" in message["attachments"][0]["text"]
    assert not re.search("<|@channel", json.dumps(message))


def test_no_secret_is_kept_or_logged_when_sending_fails(add, tick, web, mail, monkeypatch):
    with endpoints.serving() as gone:
        pass
    web.status = 404
    urls = {
        f"json://me:s3cret@{web.place}/s3cret?+Key=s3cret&optional=yes": "nothing at that URL",
        f"http://{gone.place}/s3cret": "connection was refused",
        f"jsons://{web.place}/s3cret": "No secure connection",
        mail.url.replace("//", "//me:s3cret@"): "refused the user name or password",
    }
    log = io.StringIO()  # not caplog, which also listens to loggers that do not propagate
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log)])
    for number, url in enumerate(urls):
        recipients.send_test(add(str(number), url), by=None)
    with pytest.raises(Refusal) as refusal:
        add(url="nonesuch://s3cret/s3cret")
    tick()
    for recipient, why in zip(Recipient.objects.all(), urls.values(), strict=True):
        assert why in recipient.error
    assert {each.state for each in Notification.objects.all()} == {"failed"}
    kept = [
        *Recipient.objects.values("service", "error"),
        *Notification.objects.values(),
        *AuditEntry.objects.values(),
    ]
    assert "s3cret" not in f"{kept} {log.getvalue()} {refusal.value}"


@pytest.mark.parametrize("sign", "/@?#:&; %")
def test_no_part_of_a_mail_password_is_taken_for_an_address(sign):
    for rest in ("example.com", "smtp.example.com?from=a@example.com&to=b@example.com"):
        try:
            _url, shown = services.checked(f"mailtos://me:1234{sign}s3cret@{rest}")
        except Refusal as refusal:
            shown = str(refusal)
        assert not re.search("1234|s3cret", shown)


def test_a_recipient_that_never_answers_is_given_up_on(add, tick, web, monkeypatch):
    monkeypatch.setattr(services, "WHOLE_S", 0.05)
    web.gate.clear()
    recipients.send_test(add(), by=None), tick()
    assert Notification.objects.get().error == "It did not answer in time."


@pytest.mark.parametrize("url", ["syslog://", "DBUS://", "windows://", "cups://printer"])
def test_a_url_that_acts_on_the_server_is_refused(url):
    with pytest.raises(Refusal, match="the server itself"):
        services.checked(url)


def test_a_url_cannot_send_a_file_of_the_server(add, trouble, tick, web, tmp_path, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", web.url)
    (template := tmp_path / "t.json").write_text('{"blocks": [{"type": "private"}]}')
    url = f"slack://T111/B222/abcdef?blocks=yes&template={template}"
    with pytest.raises(Refusal, match="cannot name a file"):
        add(url=url)
    Recipient.objects.create(name="past the check", url=url)
    trouble(), tick()
    assert Recipient.objects.get().failures == 1
    assert not web.got


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(["", "http://", "json://", "mailto://"]), st.text("a1:/@?&=%[#. é\n"))
def test_any_text_is_either_a_url_or_refused(scheme, rest):
    try:
        url, _service = services.checked(scheme + rest)
    except Refusal:
        return
    assert services.checked(url)[0] == url
