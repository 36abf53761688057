"""A machine's verdicts, given rather than scored, on a clock that the test moves."""

import itertools
from datetime import timedelta

from django.utils import timezone

from detection import scoring, tasks
from ml_core.results import Kind, Prediction, Verdict
from plant.models import Capture

WINDOWS = {
    ".": {"verdict": Verdict.NORMAL, "score": 0.2},
    "~": {"verdict": Verdict.NORMAL, "score": 0.95},
    "x": {"verdict": Verdict.UNKNOWN, "score": 1.2},
    "X": {"verdict": Verdict.UNKNOWN, "score": 5.0, "clear": True},
    "f": {"verdict": Verdict.FAULT, "score": 1.2, "faults": ("leak",)},
    "g": {"verdict": Verdict.FAULT, "score": 1.2, "faults": ("rub",)},
    "d": {"verdict": Verdict.UNKNOWN, "score": 5.0, "clear": True, "disturbance": True},
    "_": {"verdict": Verdict.NO_DATA, "problem": "silent"},
}


class Shift:
    def __init__(self, machine, monkeypatch):
        self.machine, self.now, self.numbers = machine, timezone.now(), itertools.count()
        monkeypatch.setattr(timezone, "now", lambda: self.now)

    def later(self, **length):
        return self.now + timedelta(**length)

    def wait(self, **length):
        self.now = self.later(**length)
        tasks.expire()
        return self.alarm

    def hear(self, letters, apart=1, kind=Kind.SOUND):
        """A capture a letter, `apart` minutes after the one before."""
        duration_s = 10 if kind == Kind.SOUND else 0
        for letter in letters:
            self.wait(minutes=apart)
            capture = self.machine.captures.create(
                kind=kind,
                source=Capture.Source.FEED,
                sha256=str(next(self.numbers)),
                duration_s=duration_s,
                recorded_at=self.now,
                received_at=self.now,
            )
            window = Prediction(0, duration_s, threshold=1, **WINDOWS[letter])
            scoring.record(capture, None, [window])
        return self.alarm

    @property
    def alarm(self):
        return self.machine.alarms.first()
