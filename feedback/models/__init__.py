from feedback.models.care import Miss, Rebaseline, SpotCheck
from feedback.models.checkups import Advice, Checkup, Doubt
from feedback.models.dataset_imports import DatasetImport
from feedback.models.labels import Excerpt, Label, LabelQuerySet, Log, Part
from feedback.models.reviews import Review
from feedback.models.runs import LossCurve, Replay, TrainingRun
from feedback.models.schedules import Schedule

__all__ = [
    "Advice",
    "Checkup",
    "DatasetImport",
    "Doubt",
    "Excerpt",
    "Label",
    "LabelQuerySet",
    "Log",
    "LossCurve",
    "Miss",
    "Part",
    "Rebaseline",
    "Replay",
    "Review",
    "Schedule",
    "SpotCheck",
    "TrainingRun",
]
