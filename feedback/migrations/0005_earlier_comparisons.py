from django.db import migrations

FINDINGS = {"failed": "worse", "unproven": "unproven", "passed": "no_worse"}


def restate_comparisons(apps, _editor):
    """Those from before there were intervals keep their verdict, counts and changed episodes."""
    labels, deployments = apps.get_model("feedback.Label"), apps.get_model("detection.Deployment")

    def measures(tally):
        return [
            {"name": name, "episodes": tally[of], "counts": True}
            | {side: {"value": tally[side][name] / tally[of]} for side in ("live", "candidate")}
            for name, of in (("caught", "faults"), ("named", "named"), ("false_alarms", "healthy"))
            if tally[of]
        ]

    def listed(case, kind):
        own = labels.objects.filter(machine=case["machine_id"], kind=kind)
        by = (
            {"review__alarm": case["alarm_id"]}
            if case["alarm_id"]
            else {"excerpts__capture": case["capture_id"]}
        )
        label = own.filter(statement=case["statement"], **by).first() or own.first()
        kept = {key: case[key] for key in ("machine", "held_out", "lost", "live", "candidate")}
        return kept | {"label": label.id, "classes": case["faults"] or [case["statement"]]}

    runs = apps.get_model("feedback.TrainingRun").objects.all()
    for run in (run for run in runs if "learned" in (run.comparison or ())):
        old = run.comparison
        live = deployments.objects.filter(
            kind=run.kind, machine__in=run.version.machines.all(), version__in=old["against"]
        )
        run.comparison = {
            **{"gate": old["gate"], "why": old["why"], "finding": FINDINGS[old["gate"]]},
            **{"measures": measures(old["held_out"]), "replayed": measures(old["learned"])},
            **{"curves": {}, "recent": {"measures": [], "newly_flagged": []}},
            "changed": [listed(case, run.kind) for case in old["changed"]],
            "against": {str(each.machine_id): each.version_id for each in live},
        }
        run.save(update_fields=["comparison"])


class Migration(migrations.Migration):
    dependencies = [("feedback", "0004_versions_and_connections")]
    operations = [migrations.RunPython(restate_comparisons, migrations.RunPython.noop)]
