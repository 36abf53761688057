from django.db import models
from django.utils.translation import gettext_lazy as _

from plant.models.machines import Machine
from plant.models.people import User


class Action(models.TextChoices):
    USER_ADDED = "user_added", _("Added a person")
    USER_CHANGED = "user_changed", _("Changed a person's login")
    PASSWORD_CHANGED = "password_changed", _("Changed a password")
    KEY_ISSUED = "key_issued", _("Issued a device key")
    KEY_REVOKED = "key_revoked", _("Revoked a device key")
    NOTIFICATIONS_CHANGED = "notifications_changed", _("Changed who is notified")
    AREA_CHANGED = "area_changed", _("Changed an area")
    TOKEN_ISSUED = "token_issued", _("Issued a token")
    TOKENS_REVOKED = "tokens_revoked", _("Revoked tokens")
    MACHINE_ADDED = "machine_added", _("Added the machine")
    MACHINE_CHANGED = "machine_changed", _("Changed the machine")
    MACHINE_RETIRED = "machine_retired", _("Retired the machine")
    MAINTENANCE_PLANNED = "maintenance_planned", _("Set a maintenance window")
    MAINTENANCE_ENDED = "maintenance_ended", _("Maintenance ended")
    REPAIRED = "repaired", _("Logged a repair")
    REBASELINED = "rebaselined", _("Accepted a new baseline")
    BASELINE_DISCARDED = "baseline_discarded", _("Discarded a new baseline")
    MISS_REPORTED = "miss_reported", _("Reported a missed fault")
    SPOT_CHECKED = "spot_checked", _("Answered a spot check")
    IMPORTED = "imported", _("Imported")
    IMPORT_UNDONE = "import_undone", _("Undid an import")
    CHANNEL_CHANGED = "channel_changed", _("Changed a channel")
    DECLARED_HEALTHY = "declared_healthy", _("Declared readings healthy")
    LABEL_WITHDRAWN = "label_withdrawn", _("Withdrew a label")
    LOG_IMPORTED = "log_imported", _("Labelled from a log")
    SETTLED = "settled", _("Settled a contradiction")
    FAULT_RENAMED = "fault_renamed", _("Renamed a fault type")
    FAULTS_MERGED = "faults_merged", _("Merged fault types")
    COSTS_CHANGED = "costs_changed", _("Changed the costs")
    RAISED = "raised", _("Raised the alarm")
    WORSENED = "worsened", _("Alerted again")
    RETURNED_TO_NORMAL = "returned_to_normal", _("Back to normal")
    ACKNOWLEDGED = "acknowledged", _("Acknowledged")
    ASSIGNED = "assigned", _("Assigned the alarm")
    COMMENTED = "commented", _("Commented")
    SHELVED = "shelved", _("Shelved the alarm")
    UNSHELVED = "unshelved", _("Back from the shelf")
    NOTIFIED = "notified", _("Notified")
    ESCALATED = "escalated", _("Escalated")
    CLOSED = "closed", _("Closed the alarm")
    CONFIRMED = "confirmed", _("Confirmed the fault")
    OVERRODE = "overrode", _("Overrode the alarm")
    UNSURE = "unsure", _("Checked, could not tell")
    APPROVED = "approved", _("Approved the override")
    RETURNED = "returned", _("Returned the override")
    WITHDREW = "withdrew", _("Withdrew the answer")
    SUSPENDED = "suspended", _("Suspended the label")
    REINSTATED = "reinstated", _("Kept the label")
    TRAINING_STARTED = "training_started", _("Started training")
    TRAINING_ENDED = "training_ended", _("Training ended")
    WENT_LIVE = "went_live", _("First baseline went live")
    PROMOTED = "promoted", _("Promoted a version")
    ROLLED_BACK = "rolled_back", _("Rolled back to a version")


class AuditEntry(models.Model):
    at = models.DateTimeField(auto_now_add=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True)  # None for Harken and its commands
    action = models.CharField(max_length=30, choices=Action)
    machine = models.ForeignKey(Machine, models.PROTECT, null=True)
    subject_type = models.CharField(max_length=30)
    subject_id = models.BigIntegerField()
    detail = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["subject_type", "subject_id"])]
