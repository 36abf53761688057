import numpy as np
from django.db import models
from safetensors import numpy as safetensors

from detection.models import Prediction
from ml_core import results
from plant.models import Capture

ARRAYS = ("values", "rows", "columns")


class Explanation(models.Model):
    """Why one prediction scored as it did, kept as people first saw it."""

    prediction = models.OneToOneField(Prediction, models.CASCADE, related_name="explanation")
    summary = models.TextField()
    record = models.JSONField()  # as `harken explain` writes it
    pictures = models.BinaryField()  # safetensors of the signal and the healthy example
    healthy = models.ForeignKey(Capture, models.PROTECT, related_name="+")
    healthy_start_s = models.FloatField()
    healthy_end_s = models.FloatField()

    @classmethod
    def of(cls, prediction: Prediction, result: results.Explanation) -> "Explanation":
        pictures = {
            f"{name}.{array}": np.ascontiguousarray(getattr(picture, array))
            for name, picture in (("signal", result.signal), ("healthy", result.healthy))
            for array in ARRAYS
        }
        return cls(
            prediction=prediction,
            summary=result.summary,
            record=result.as_json(),
            pictures=safetensors.save(pictures),
            healthy_id=int(result.healthy_id),
            healthy_start_s=result.healthy_span[0],
            healthy_end_s=result.healthy_span[1],
        )

    @property
    def healthy_span(self) -> tuple[float, float]:
        return self.healthy_start_s, self.healthy_end_s

    @property
    def heatmap(self) -> results.Picture:
        return results.Picture(*(np.array(self.record[array]) for array in ARRAYS))

    def picture(self, name: str) -> results.Picture:
        stored = safetensors.load(bytes(self.pictures))
        return results.Picture(*(stored[f"{name}.{array}"] for array in ARRAYS))
