"""The kinds of signal and their methods, by name. Each is imported only when it is used."""

from pkgutil import resolve_name
from typing import Any

from ml_core.errors import Refusal
from ml_core.language import gettext as _

BASELINE = "baseline"  # every kind has one
MODELS = {
    "sound": "ml_core.sound.model:SoundModel",
    "sensors": "ml_core.sensors.model:SensorModel",
    "photo": "ml_core.photos.model:PhotoModel",
}
DETECTORS = {
    "sound": {
        "baseline": "ml_core.sound.baseline:Baseline",
        "cnn-transformer": "ml_core.sound.classifier:Classifier",
        "cnn-transformer-full": "ml_core.sound.classifier:FullSizeClassifier",
        "open-set": "ml_core.sound.classifier:Classifier",
        "cost-sensitive": "ml_core.sound.classifier:Classifier",
    },
    "sensors": {
        "baseline": "ml_core.sensors.baseline:Baseline",
        "open-set": "ml_core.sensors.classifier:Classifier",
        "open-set-published": "ml_core.sensors.classifier:PublishedClassifier",
        "cost-sensitive": "ml_core.sensors.classifier:Classifier",
        "hmm": "ml_core.sensors.hmm_detector:HmmDetector",
        "som-umap-dagmm": "ml_core.sensors.dagmm_detector:SomUmapDagmmDetector",
        "umap-dagmm": "ml_core.sensors.dagmm_detector:UmapDagmmDetector",
        "dagmm": "ml_core.sensors.dagmm_detector:DagmmDetector",
    },
    "photo": {
        "baseline": "ml_core.photos.baseline:Baseline",
        "cost-sensitive": "ml_core.photos.classifier:Classifier",
        "open-set": "ml_core.photos.classifier:Classifier",
        "vgg16": "ml_core.photos.classifier:PublishedClassifier",
    },
}
METHODS = ("auto", *dict.fromkeys(name for of_kind in DETECTORS.values() for name in of_kind))


def require(kind: str, method: str) -> None:
    if method != "auto" and method not in DETECTORS[kind]:
        raise Refusal(
            _("%(method)s is not a method for %(kind)s; choose one of %(methods)s.")
            % {"method": method, "kind": kind, "methods": ", ".join(["auto", *DETECTORS[kind]])}
        )


def model(kind: str) -> Any:
    return resolve_name(MODELS[kind])


def detector(kind: str, name: str) -> Any:
    return resolve_name(DETECTORS[kind][name])


def name_of(kind: str, detector: type) -> str:
    names = {path: name for name, path in DETECTORS[kind].items()}
    return names[f"{detector.__module__}:{detector.__name__}"]
