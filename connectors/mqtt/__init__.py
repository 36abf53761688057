"""Subscribing to a broker, and publishing alarms to it."""
