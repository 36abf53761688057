"""From labels to a version: datasets, training runs, the comparison and promotion."""
