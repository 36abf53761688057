"""Removing old data, and never evidence: docs/reference/operations.md."""
