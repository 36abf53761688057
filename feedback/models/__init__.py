from feedback.models.labels import Excerpt, Label, LabelQuerySet, Log, Part
from feedback.models.reviews import Review
from feedback.models.runs import Replay, TrainingRun

__all__ = ["Excerpt", "Label", "LabelQuerySet", "Log", "Part", "Replay", "Review", "TrainingRun"]
