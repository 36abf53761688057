"""The train worker's subprocess: `python -m feedback.trainer RUN_ID|replays|checkups`."""

import os
import sys

import django

from plant import bucket, processes

if __name__ == "__main__":
    processes.end_with_parent()
    processes.give_way()  # verdicts come first
    django.setup()
    if sys.argv[1] == "replays":
        from feedback import replays

        replays.refresh()
    elif sys.argv[1] == "checkups":
        from feedback.checkups import examining

        examining.take_a_turn()
    else:
        from feedback import training

        try:
            training.train(int(sys.argv[1]))
        except bucket.Unavailable:
            sys.exit(os.EX_TEMPFAIL)
