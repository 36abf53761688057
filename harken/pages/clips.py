from datetime import timedelta
from functools import lru_cache
from pathlib import Path

from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from harken.pages import evidence
from harken.pages.base import Request, page
from ml_core.photos import reading, weights
from ml_core.results import Kind
from plant import faults
from plant.models import Capture

WINDOWS_SHOWN = 12
SHOWN_PX = 640
OTHER_SIZES_PX = {"small": 256, "large": 2560}


@page()
def clip(request: Request, id: int) -> HttpResponse:
    """A capture's verdict. Of a long recording, the worst window or the one in `?window=`."""
    capture = get_object_or_404(Capture.objects.select_related("machine"), id=id)
    windows = list(capture.predictions.order_by(F("score").desc(nulls_last=True), "start_s"))
    asked = [w for w in windows if str(w.id) == request.GET.get("window")]
    shown = next(iter(asked or windows), None)
    excerpt = capture.excerpts.filter(label__withdrawn_at=None).select_related("label").last()
    unjudged_photo = capture.kind == Kind.PHOTO and not capture.verdict
    context = {
        "advice": weights.advice() if unjudged_photo and not weights.at_hand() else "",
        "capture": capture,
        "evidence": evidence.of(shown) if shown else None,
        "windows": windows[:WINDOWS_SHOWN],
        "window_count": len(windows),
        "flagged_count": sum(window.flagged for window in windows),
        "moment": [capture.recorded_at + timedelta(seconds=s) for s in (-1, 1)],
        "fault_types": faults.in_use(),
        "label": excerpt.label if excerpt else None,
    }
    return render(request, "clip.html", context)


@page()
def photo(request: Request, id: int) -> HttpResponse:
    """Its pixels alone. The file itself may say where it was taken, and is never served."""
    capture = get_object_or_404(Capture.objects.with_file(), id=id, kind=Kind.PHOTO)
    longest_px = next((px for size, px in OTHER_SIZES_PX.items() if size in request.GET), SHOWN_PX)
    return HttpResponse(_shrunk(capture.path, longest_px, capture.name), content_type="image/jpeg")


@lru_cache(maxsize=64)  # a page that awaits its verdict asks again at each refresh
def _shrunk(file: Path, longest_px: int, name: str) -> bytes:
    return reading.jpeg(reading.read(file, longest_px, name).pixels)


urlpatterns = [
    path("clips/<int:id>/", clip, name="clip"),
    path("clips/<int:id>/photo.jpg", photo, name="photo"),
]
