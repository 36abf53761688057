from feedback.models.care import Miss, Rebaseline, SpotCheck
from feedback.models.labels import Excerpt, Label, LabelQuerySet, Log, Part
from feedback.models.reviews import Review
from feedback.models.runs import Replay, TrainingRun

__all__ = [
    "Excerpt",
    "Label",
    "LabelQuerySet",
    "Log",
    "Miss",
    "Part",
    "Rebaseline",
    "Replay",
    "Review",
    "SpotCheck",
    "TrainingRun",
]
