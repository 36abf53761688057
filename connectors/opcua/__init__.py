"""Browsing OPC UA servers and subscribing to them. Nothing is ever written."""
