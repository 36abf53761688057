"""What the frame around every page shows."""

import time
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from detection.models import Alarm
from detection.notifications import coverage
from feedback.reviewing import inbox
from plant import workers
from plant.models import Housekeeping

STARTED = time.monotonic()
START_UP_S = 20  # workers take longer to start than pages do


def context(request: HttpRequest) -> dict[str, Any]:
    if not hasattr(request, "user") or not request.user.is_authenticated:
        return {}
    return {
        "frame": {
            "section": request.path.split("/")[1],
            "unseen": Alarm.objects.unseen().count(),
            "waiting": inbox.count(),
            "stopped": workers.stopped_queues(),
            "untold": coverage.warning(),
            "short": request.user.is_admin and Housekeeping.get().was_short,
            "starting": time.monotonic() < STARTED + START_UP_S,
            "demo": settings.DEMO,
            "event_number": getattr(request, "event_number", None),
        }
    }
