#!/usr/bin/env python
"""Django's own commands, for development. Users have `harken`."""

from django.core.management import execute_from_command_line

from harken import home

if __name__ == "__main__":
    home.prepare()
    execute_from_command_line()
