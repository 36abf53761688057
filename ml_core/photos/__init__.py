"""Inspection photos: a frozen backbone, distances to good patches, and a small head."""
