"""What the contract suites run on."""

from ml_core import registry


def methods(kind):
    """One name for each detector in the registry."""
    names = {path: name for name, path in reversed(registry.DETECTORS[kind].items())}
    return sorted(names.values())
