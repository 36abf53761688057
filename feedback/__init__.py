"""Reviews, labels, datasets, training runs and promotion."""
