"""The training subprocess: `python -m feedback.trainer RUN_ID`, or `replays` for an id."""

import sys

import django

from plant import processes

if __name__ == "__main__":
    processes.end_with_parent()
    processes.give_way()  # verdicts come first
    django.setup()
    from feedback import replays, training

    if sys.argv[1] == "replays":
        replays.refresh()
    else:
        training.train(int(sys.argv[1]))
