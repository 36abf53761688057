"""Bringing in examples, history and logs, with the labels that they carry."""
