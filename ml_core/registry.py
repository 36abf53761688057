"""The methods that can be chosen, by name. Each is imported only when it is used."""

from pkgutil import resolve_name
from typing import Any

from ml_core.errors import Refusal
from ml_core.language import gettext as _

DETECTORS = {
    "baseline": "ml_core.sound.baseline:Baseline",
    "cnn-transformer": "ml_core.sound.classifier:Classifier",
    "cnn-transformer-full": "ml_core.sound.classifier:FullSizeClassifier",
}
METHODS = ("auto", *DETECTORS)


def choose(method: str, *, labelled: bool) -> str:
    """The detector that a method comes to. Without labels, every method is the baseline."""
    if method not in METHODS:
        raise Refusal(
            _("%(method)s is not a method for sound; choose one of %(methods)s.")
            % {"method": method, "methods": ", ".join(METHODS)}
        )
    if not labelled:
        return "baseline"
    return "cnn-transformer" if method == "auto" else method


def detector(name: str) -> Any:
    return resolve_name(DETECTORS[name])
