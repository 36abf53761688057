"""The subprocess that looks the live versions over."""

import django

from plant import processes

if __name__ == "__main__":
    processes.end_with_parent()
    processes.give_way()
    django.setup()
    from feedback.checkups import examining

    examining.take_a_turn()
