"""What a notification says, to a person and to a maintenance system."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from detection.models import Alarm
from detection.models.notifications import Notification

LISTED = 15  # alarms that a summary names in its text

Event = Notification.Event
Fields = dict[str, Any]


@dataclass(frozen=True)
class Message:
    title: str
    lines: list[str]
    link: str
    tone: str  # apprise's: "info", "warning" or "failure"
    fields: Fields  # for a webhook: docs/reference/notifications.md


def facts(alarm: Alarm) -> Fields:
    machine = alarm.machine
    return {
        "alarm_id": alarm.id,
        "alert": alarm.alerts,
        "machine_id": machine.id,
        "machine": machine.name,
        "machine_type": machine.type,
        "area": machine.area,
        "simulated": machine.simulated,
        "priority": Alarm.Priority(alarm.priority).name.lower(),
        "data_problem": alarm.data_problem,
        "kind": alarm.kind,
        "faults": alarm.faults,
        "problem": alarm.name,
        "started_at": _stamp(alarm.started_at),
        "raised_at": _stamp(alarm.raised_at),
    }


def sentence(notification: Notification) -> str:
    """The alarm in plain words, or nothing until its explanation has been made."""
    explanation = getattr(notification.shown, "explanation", None)
    return explanation.summary if explanation else ""


def message(batch: Sequence[Notification], address: str) -> Message:
    """One notification, or a summary of several. Links begin with `address`, if there is one."""
    first = batch[0]
    if first.event == Event.TEST:
        said = _("This is a test. Alarms for %s will come this way.") % first.recipient
        fields: Fields = {"id": first.key, "event": first.event, "alarms": []}
        return _message(_("Test from Harken"), [said], address and f"{address}/", fields)
    alarms = [_fields(each, address) for each in batch]
    if len(batch) > 1:
        return _summary(alarms, address)
    fields = {"id": first.key, "event": first.event, "alarms": alarms}
    return _message(headline(alarms[0]), _details(alarms[0]), alarms[0]["url"], fields)


def headline(alarm: Fields) -> str:
    rank = _("Data problem") if alarm["data_problem"] else _("%s priority") % _priority(alarm)
    line = f"{rank}: {_machine(alarm)}, {alarm['problem']}"
    return line if alarm["event"] == Event.RAISED else f"{Event(alarm['event']).label} · {line}"


def _fields(notification: Notification, address: str) -> Fields:
    alarm = notification.alarm
    assert alarm is not None
    return {
        "id": notification.key,
        "event": notification.event,
        "at": _stamp(notification.created_at),
        **notification.facts,
        "summary": sentence(notification),
        "state": alarm.state.value,
        "acknowledged": alarm.seen_at is not None,
        "assignee": alarm.assignee.username if alarm.assignee else "",
        "url": address and f"{address}/alarms/{alarm.id}/",
    }


def _details(alarm: Fields) -> list[str]:
    state = Alarm.State(alarm["state"])
    named = [
        (_("Worsened") if alarm["event"] == Event.WORSENED else _("Escalated"), alarm["why"]),
        (_("Machine"), _machine(alarm)),
        (_("Area"), alarm["area"]),
        (_("Priority"), "" if alarm["data_problem"] else _priority(alarm)),
        (_("Data problem") if alarm["data_problem"] else _("Fault"), alarm["problem"]),
        (_("Since"), f"{_local(alarm['started_at']):%Y-%m-%d %H:%M %Z}"),
        (_("Now"), "" if state == Alarm.State.ACTIVE else state.label),
        (_("Assigned to"), alarm["assignee"]),
    ]
    lines = [f"{name}: {value}" for name, value in named if value]
    return [capfirst(alarm["summary"]), *lines]


def _summary(alarms: list[Fields], address: str) -> Message:
    keys = " ".join(sorted(each["id"] for each in alarms))
    key = f"summary-{hashlib.sha256(keys.encode()).hexdigest()[:16]}"
    high = sum(each["priority"] == "high" for each in alarms)
    title = _("Summary: %(count)d more alerts, %(high)d of high priority")
    lines = [_summary_line(each) for each in alarms[:LISTED]]
    if len(alarms) > LISTED:
        lines.append(_("And %d more.") % (len(alarms) - LISTED))
    return _message(
        title % {"count": len(alarms), "high": high},
        lines,
        address and f"{address}/alarms/",
        {"id": key, "event": "summary", "alarms": alarms},
    )


def _summary_line(alarm: Fields) -> str:
    parts = [f"{_local(alarm['at']):%H:%M %Z}", headline(alarm), alarm["area"]]
    return " · ".join(filter(None, parts))


def _message(title: str, lines: list[str], link: str, fields: Fields) -> Message:
    """A line break in a name must not start a line, or a mail header, of its own."""
    priorities = {each["priority"] for each in fields["alarms"]}
    tone = "failure" if "high" in priorities else "warning" if priorities else "info"
    title, *lines = (" ".join(line.split()) for line in [title, *lines] if line)
    return Message(title, lines, link, tone, fields)


def _machine(alarm: Fields) -> str:
    return _("%s (simulated)") % alarm["machine"] if alarm["simulated"] else alarm["machine"]


def _priority(alarm: Fields) -> str:
    return str(Alarm.Priority[alarm["priority"].upper()].label)


def _stamp(moment: datetime) -> str:
    return timezone.localtime(moment).isoformat(timespec="seconds")


def _local(stamp: str) -> datetime:
    return timezone.localtime(datetime.fromisoformat(stamp))
