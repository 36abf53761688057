"""The train worker's subprocess: `python -m feedback.trainer RUN_ID|replays|checkups`."""

import gc
import os
import sys

import django

from plant import logs, outages, processes


def work(what: str) -> None:
    if what == "replays":
        from feedback.replaying import replays

        replays.refresh()
    elif what == "checkups":
        from feedback.checkups import examining

        examining.take_a_turn()
    else:
        from feedback.versions import training

        training.train(int(what))


if __name__ == "__main__":
    processes.end_with_parent()
    processes.give_way()  # verdicts come first
    gc.set_threshold(50_000)  # the default collects hundreds of times while libraries load
    django.setup()
    logs.take_role("trainer")
    try:
        work(sys.argv[1])
    except Exception as error:
        if outages.explains(error):
            sys.exit(os.EX_TEMPFAIL)  # which has the job wait, and not fail
        raise
