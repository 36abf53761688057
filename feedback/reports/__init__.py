"""What the reports say: the handover, the alarm figures and the audit trail."""
