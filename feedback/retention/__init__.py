"""Removing old data, and never evidence: docs/operations.md."""
