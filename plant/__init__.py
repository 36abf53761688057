"""People, machines and their data; jobs, events and the audit log."""
