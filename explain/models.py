from datetime import datetime
from functools import cached_property

import numpy as np
from django.db import models
from safetensors import numpy as safetensors

from detection.models import Prediction
from explain import bands
from ml_core import results
from ml_core.photos import reading
from plant import faults
from plant.models import Capture

PICTURES = ("signal", "healthy", "tolerance")


class Explanation(models.Model):
    """Why one prediction scored as it did, kept as people first saw it."""

    prediction = models.OneToOneField(Prediction, models.CASCADE, related_name="explanation")
    summary = models.TextField()
    record = models.JSONField()  # as `harken explain` writes it
    signature = models.JSONField(null=True)  # None on those made before alarms were grouped
    pictures = models.BinaryField()  # safetensors of the signal and of what is healthy
    healthy = models.ForeignKey(Capture, models.PROTECT, null=True, related_name="+")
    healthy_start_s = models.FloatField()
    healthy_end_s = models.FloatField()

    @classmethod
    def of(cls, prediction: Prediction, result: results.Explanation) -> "Explanation":
        pictures = {
            f"{name}.{part}": _packed(array)
            for name in PICTURES
            if (picture := getattr(result, name))
            for part, array in vars(picture).items()
            if array.dtype.kind in "fiu"  # the names of channels are in the record
        }
        return cls(
            prediction=prediction,
            summary=result.summary,
            record=result.as_json(),
            pictures=safetensors.save(pictures),
            healthy_id=int(result.healthy_id) if result.healthy_id else None,
            healthy_start_s=result.healthy_span[0],
            healthy_end_s=result.healthy_span[1],
        )

    @property
    def healthy_span(self) -> tuple[float, float]:
        return self.healthy_start_s, self.healthy_end_s

    @property
    def fault_names(self) -> list[str]:
        """Those that have a heatmap of their own, in the order of their figures."""
        return [faults.current([name])[0] for name in sorted(self.record.get("faults", {}))]

    @cached_property
    def band(self) -> bands.Band | None:
        """Of a flagged sound: the pitches to listen to."""
        if self.prediction.kind != results.Kind.SOUND or not self.prediction.flagged:
            return None
        return bands.of(self.summary, np.array(self.record["values"]))

    def result(self) -> results.Explanation:
        stored, record = safetensors.load(bytes(self.pictures)), self.record
        rows, columns = np.array(record["rows"]), record["columns"]
        timed = isinstance(columns[0], str)
        pictures = {
            name: results.Picture(
                _unpacked(stored[f"{name}.values"]),
                stored.get(f"{name}.rows", rows),
                stored[f"{name}.columns"],
            )
            for name in PICTURES
            if f"{name}.values" in stored
        }
        return results.Explanation(
            base=record["base"],
            output=record["output"],
            values=np.array(record["values"]),
            rows=rows,
            columns=np.array(
                [datetime.fromisoformat(c).timestamp() if timed else c for c in columns]
            ),
            summary=self.summary,
            span=self.prediction.span,
            seed=record["seed"],
            background=tuple(record["background"]),
            signal=pictures["signal"],
            healthy=pictures["healthy"],
            tolerance=pictures.get("tolerance"),
            units=record.get("units", {}),
            limits=self.prediction.limits or {},
            faults={
                name: results.Attribution(each["base"], each["output"], np.array(each["values"]))
                for name, each in sorted(record.get("faults", {}).items())
            },
            timed=timed,
        )


def _packed(array: np.ndarray) -> np.ndarray:
    """A photo is kept as the bytes of a JPEG, at a twentieth of the size."""
    if array.ndim == 3:
        return np.frombuffer(reading.jpeg(array), np.uint8)
    return np.ascontiguousarray(array)


def _unpacked(values: np.ndarray) -> np.ndarray:
    return reading.from_jpeg(values.tobytes()) if values.ndim == 1 else values
