from detection.models import notifications
from detection.models.agents import Agent, Export
from detection.models.alarms import Alarm, AlarmQuerySet, Comment
from detection.models.predictions import HOLDS_OTHERS, LIVE, UNFAMILIAR, VERDICTS, Feed, Prediction
from detection.models.shadows import Disagreement, Shadow
from detection.models.versions import Deployment, ModelVersion, PlantCosts, Pricing

__all__ = [
    "HOLDS_OTHERS",
    "LIVE",
    "UNFAMILIAR",
    "VERDICTS",
    "Agent",
    "Alarm",
    "AlarmQuerySet",
    "Comment",
    "Deployment",
    "Disagreement",
    "Export",
    "Feed",
    "ModelVersion",
    "PlantCosts",
    "Prediction",
    "Pricing",
    "Shadow",
    "notifications",
]
