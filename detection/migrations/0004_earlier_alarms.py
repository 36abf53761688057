from django.db import migrations
from django.db.models import F, OuterRef, Subquery, TextField, Value
from django.db.models.functions import Coalesce


def fill(apps, schema_editor):
    """Alarms from before these facts were kept with them get them from the audit trail."""
    alarms = apps.get_model("detection", "Alarm").objects
    entries = apps.get_model("plant", "AuditEntry").objects
    own = entries.filter(subject_type="alarm", subject_id=OuterRef("id")).order_by("id")
    heeded, closing = own.exclude(actor=None), own.filter(action="closed")
    alarms.update(
        alerted_at=F("raised_at"),
        first_seen_at=Coalesce(Subquery(heeded.values("at")[:1]), "seen_at"),
    )
    alarms.exclude(closed_at=None).update(
        cause="unknown",
        closed_by=Subquery(closing.values("actor")[:1]),
        action=Coalesce(
            Subquery(closing.values("detail")[:1]), Value(""), output_field=TextField()
        ),
    )


class Migration(migrations.Migration):
    dependencies = [
        ("detection", "0003_photos_and_console"),
        ("plant", "0003_photos_and_console"),
    ]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
