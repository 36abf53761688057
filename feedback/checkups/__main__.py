"""The subprocess that looks the live versions over."""

import os

import django

from plant import processes

if __name__ == "__main__":
    processes.end_with_parent()
    os.nice(19)  # all other work comes first
    django.setup()
    from feedback.checkups import examining

    examining.take_a_turn()
