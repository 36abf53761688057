"""What reviewing alarms cannot do: missed faults, spot checks and new baselines."""
