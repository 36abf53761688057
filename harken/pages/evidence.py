"""One prediction's pictures and sound, which the alarm, approval and clip pages all show."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils import timezone

from detection.models import Prediction
from explain import explanations
from explain import figures as drawing
from explain.models import Explanation
from harken.pages.base import Request, page
from ml_core.results import Kind
from ml_core.sound import reading

PLAYBACK_PEAK = 0.8
MAX_GAIN = 100.0


@dataclass(frozen=True)
class Evidence:
    prediction: Prediction
    explanation: Explanation | None
    failure: str = ""


def of(prediction: Prediction) -> Evidence:
    explanation = getattr(prediction, "explanation", None)
    if explanation or prediction.score is None:
        return Evidence(prediction, explanation)
    return Evidence(prediction, None, explanations.ask_for(prediction))


@page()
def figures(request: Request, id: int) -> HttpResponse:
    stored = get_object_or_404(Explanation, prediction=id)
    return JsonResponse(drawing.evidence(stored.result(), timezone.get_current_timezone()))


@page()
def sound(request: Request, id: int, healthy: bool = False) -> HttpResponse:
    """A window as WAV. Both clips get the same gain, so that louder sounds louder."""
    prediction = get_object_or_404(Prediction, id=id, kind=Kind.SOUND)
    clips = [reading.read(*prediction.data)]
    if explanation := getattr(prediction, "explanation", None):
        clips.append(reading.read(explanation.healthy.path, explanation.healthy_span))
    elif healthy:
        raise Http404
    peak = max(float(np.abs(clip).max(initial=PLAYBACK_PEAK / MAX_GAIN)) for clip in clips)
    wav = io.BytesIO()
    soundfile.write(wav, clips[healthy] * (PLAYBACK_PEAK / peak), reading.RATE_HZ, format="WAV")
    return HttpResponse(wav.getvalue(), content_type="audio/wav")


urlpatterns = [
    path("evidence/<int:id>/figures.json", figures, name="figures"),
    path("evidence/<int:id>/signal.wav", sound, name="signal-sound"),
    path("evidence/<int:id>/healthy.wav", sound, {"healthy": True}, name="healthy-sound"),
]
