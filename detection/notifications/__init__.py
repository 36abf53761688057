"""Telling people who are not looking at a page."""
