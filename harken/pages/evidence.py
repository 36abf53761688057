"""One prediction's pictures and sound, which the alarm, approval and clip pages all show."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soundfile
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.utils import timezone

from detection.alarms import EXPLAIN
from detection.models import Alarm, Prediction
from explain import bands, explanations
from explain import figures as drawing
from explain.models import Explanation
from feedback.reviewing import cases
from harken.pages.base import Request, page
from ml_core.results import Kind
from ml_core.sound import reading
from plant import jobs
from plant.models import Block, Job

PLAYBACK_PEAK = 0.8
MAX_GAIN = 100.0


@dataclass(frozen=True)
class Evidence:
    prediction: Prediction
    explanation: Explanation | None
    failure: str = ""
    gone: bool = False  # its data is no longer kept


def of(prediction: Prediction) -> Evidence:
    explanation = getattr(prediction, "explanation", None)
    if not explanation and _is_gone(prediction):
        return Evidence(prediction, None, gone=True)
    if explanation or prediction.score is None or not prediction.has_data:
        return Evidence(prediction, explanation)
    return Evidence(prediction, None, explanations.ask_for(prediction))


def of_all(ids: Sequence[int]) -> dict[int, Evidence]:
    """Missing heatmaps are asked for all at once. One that has failed is asked for on its own."""
    found = Prediction.objects.select_related("explanation", "machine", "capture").in_bulk(ids)
    missing = [id for id, each in found.items() if not hasattr(each, "explanation")]
    asked = Job.objects.filter(task=EXPLAIN, subject_id__in=missing).order_by("id")
    status = dict(asked.values_list("subject_id", "status"))
    jobs.enqueue(EXPLAIN, *(id for id in missing if id not in status), backlog=True)
    return {
        id: Evidence(each, None)
        if id in missing and status.get(id) != Job.Status.FAILED
        else of(each)
        for id, each in found.items()
    }


def _is_gone(prediction: Prediction) -> bool:
    if prediction.capture:
        return prediction.capture.cleared
    start_s, end_s = prediction.span
    blocks = Block.objects.filter(machine=prediction.machine_id)
    return not blocks.filter(end_s__gte=start_s, start_s__lte=end_s).exists()


@page()
def figures(request: Request, id: int) -> HttpResponse:
    stored = get_object_or_404(Explanation.objects.select_related("prediction"), prediction=id)
    drawn = drawing.evidence(stored.result(), timezone.get_current_timezone(), stored.band)
    return JsonResponse(drawn, json_dumps_params={"separators": (",", ":")})


@page()
def sound(request: Request, id: int, healthy: bool = False) -> HttpResponse:
    """A window as WAV, or its `?band` alone. Both clips get one gain, so louder sounds louder."""
    prediction = get_object_or_404(Prediction.objects.with_data(), id=id, kind=Kind.SOUND)
    clips = [reading.read(*prediction.data)]
    if explanation := getattr(prediction, "explanation", None):
        clips.append(reading.read(explanation.healthy.path, explanation.healthy_span))
    elif healthy:
        raise Http404
    if "band" in request.GET:
        if not (explanation and explanation.band):
            raise Http404
        clips = [bands.alone(clip, explanation.band) for clip in clips]
    clips = [bands.faded(clip) for clip in clips]
    peak = max(float(np.abs(clip).max(initial=PLAYBACK_PEAK / MAX_GAIN)) for clip in clips)
    wav = io.BytesIO()
    soundfile.write(wav, clips[healthy] * (PLAYBACK_PEAK / peak), reading.RATE_HZ, format="WAV")
    return HttpResponse(wav.getvalue(), content_type="audio/wav")


@page()
def similar(request: Request, id: int) -> HttpResponse:
    """A part of the alarm's page, fetched apart so that the page never waits for it."""
    alarm = get_object_or_404(Alarm.objects.select_related("machine"), id=id)
    return render(request, "alarm/cases.html", {"alarm": alarm, "cases": cases.like(alarm)})


urlpatterns = [
    path("alarms/<int:id>/cases/", similar, name="cases"),
    path("evidence/<int:id>/figures.json", figures, name="figures"),
    path("evidence/<int:id>/signal.wav", sound, name="signal-sound"),
    path("evidence/<int:id>/healthy.wav", sound, {"healthy": True}, name="healthy-sound"),
]
