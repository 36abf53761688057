"""One round of housekeeping: `python -m feedback.retention`."""

import django

from plant import logs, processes

if __name__ == "__main__":
    processes.end_with_parent()
    django.setup()
    logs.take_role("retention")
    from feedback.retention import rounds

    rounds.run()
