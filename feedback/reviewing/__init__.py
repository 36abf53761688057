"""What people say of alarms, and of what raised none: answers, approvals and missed faults."""
