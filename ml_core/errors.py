"""The one error that is meant for people."""


class Refusal(Exception):
    """Input that Harken will not take. Its text is one line that names the cause."""
