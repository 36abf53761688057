import json
import os
import subprocess
import sys

REFUSALS = {
    "body": (413, "limit is 1.0"),
    "body of readings": (413, "limit is 32.0"),
    "body with files": (413, "limit is 2.0"),
    "files": (400, "500 files"),
    "rows": (413, "500,000 rows"),
    "cells": (400, "too many rows and channels"),
    "channels": (400, "2000 channels"),
    "values": (413, "1,000,000 values"),
    "units": (400, "2000 channels"),
    "nesting": (400, "16 levels"),
    "pixels": (413, "megapixels"),
    "far more pixels": (413, "megapixels"),
    "duration": (400, "4 hours"),
    "archive's files": (400, "20,000 files"),
    "archive's size": (400, "8 GiB"),
}
# These allocators would otherwise reserve addresses that they never use, which the cap counts.
FRUGAL = {"MALLOC_ARENA_MAX": "1", "ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "1"}


def test_what_is_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    environment = os.environ | FRUGAL | {"HARKEN_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "tests.harken.too_much"]
    said = subprocess.check_output(command, env=environment, text=True)
    answers = {name: answer for name, *answer in map(json.loads, said.splitlines())}
    assert answers.keys() == REFUSALS.keys()
    for name, (status, why) in REFUSALS.items():
        assert answers[name][0] == status, (name, answers[name])
        assert why in answers[name][1], name
