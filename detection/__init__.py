"""Model versions, scoring, predictions and alarms."""
