import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from detection.models import Alarm
from plant import people
from plant.models import Role

BEFORE = [(app, "0002_sensors_and_costs") for app in ("feedback", "detection", "plant")]


@pytest.mark.django_db(transaction=True)
def test_earlier_alarms_and_comparisons_keep_what_they_said(client):
    old = MigrationExecutor(connection).migrate(BEFORE).apps
    try:
        kim, now = old.get_model("plant", "User").objects.create(username="kim"), timezone.now()
        machine = old.get_model("plant", "Machine").objects.create(name="fan")
        times = dict.fromkeys(["started_at", "ended_at", "seen_at", "closed_at"], now)
        id = old.get_model("detection", "Alarm").objects.create(machine=machine, **times).id
        entry = old.get_model("plant", "AuditEntry").objects.create(
            actor=kim, action="closed", subject_type="alarm", subject_id=id, detail="New belt."
        )
        version = old.get_model("detection", "ModelVersion").objects.create(miss_cost=10)
        said = {"caught": 3, "named": 0, "false_alarms": 0}
        tally = {"faults": 4, "named": 0, "healthy": 0, "live": said, "candidate": said}
        compared = {"gate": "unproven", "why": "Too few.", "changed": [], "against": []}
        run = old.get_model("feedback", "TrainingRun").objects.create(
            version=version, comparison=compared | {"held_out": tally, "learned": tally}
        )
    finally:
        call_command("migrate", verbosity=0)
    alarm = Alarm.objects.get()
    assert (alarm.closed_by.username, alarm.action) == ("kim", "New belt.")
    assert (alarm.first_seen_at, alarm.alerted_at) == (entry.at, alarm.raised_at)
    assert alarm.machine.key == "fan"
    client.force_login(people.add("admin", Role.ADMIN, "a long password"))
    assert "Faults caught, of 4" in client.get(f"/models/runs/{run.id}/").text
