from django.urls import re_path
from rest_framework.routers import SimpleRouter

from harken.api import (
    agents,
    alarms,
    captures,
    care,
    checkups,
    datasets,
    errors,
    fault_types,
    machines,
    predictions,
    readings,
    reviews,
    runs,
    upkeep,
    versions,
)

router = SimpleRouter()
router.register("machines", machines.Machines)
router.register("captures", captures.Captures)
router.register("readings", readings.Readings, basename="reading")
router.register("channels", readings.Channels)
router.register("predictions", predictions.Predictions)
router.register("alarms", alarms.Alarms)
router.register("reviews", reviews.Reviews)
router.register("maintenance", upkeep.Windows)
router.register("repairs", upkeep.Repairs)
router.register("missed-faults", care.Misses)
router.register("spot-checks", care.SpotChecks)
router.register("questions", checkups.Questions, basename="question")
router.register("checkups", checkups.Checkups)
router.register("doubts", checkups.Doubts)
router.register("rebaselines", care.Rebaselines)
router.register("labels", reviews.Labels)
router.register("datasets", datasets.Datasets)
router.register("fault-types", fault_types.FaultTypes)
router.register("training-runs", runs.Runs)
router.register("model-versions", versions.Versions)

app_name = "api"
urlpatterns = [*router.urls, *agents.urlpatterns, re_path(r"^.*[^/]$", errors.missing_slash)]
