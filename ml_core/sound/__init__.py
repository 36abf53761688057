"""Machine sound."""
