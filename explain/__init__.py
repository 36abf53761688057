"""Stored explanations, their jobs and their figures."""
