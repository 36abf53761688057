"""One machine's share of a model, as one file that is scored without torch: the edge agent's.

Only the network travels as a graph. All else is scored by the very code that the server runs, so
the file serves only a program whose `fingerprint` is that of the one that made it.
"""

import hashlib
import json
import lzma
import os
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import numpy as safetensors

from ml_core import registry
from ml_core.costs import Costs
from ml_core.packing import Packed, pack, unpack
from ml_core.sound.classifier import Classifier
from ml_core.sound.detector import SoundDetector
from ml_core.sound.features import Batch
from ml_core.sound.healthy import Typical
from ml_core.sound.model import SoundModel

# ONNX Runtime otherwise reports on its use to its makers, from the moment that it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

MACHINE = ""  # what such a model calls its one machine
# The graph's inputs after `mels`, and the network's arrays that hold them, a row to a machine.
OWN_ROWS = {"usual": "usual", "spread": "spread", "embedding": "machine.weight"}


@dataclass(frozen=True)
class Exported(Classifier):
    """Its `arrays` are the graph, as bytes, and its machine's own rows."""

    def logits(self, machine: str, batch: Batch) -> np.ndarray:
        own = {name: self.arrays[name] for name in OWN_ROWS}
        windows = self.preset.filled(batch.mels).astype(np.float32, copy=False)
        return np.vstack([self.session.run(None, {"mels": w[None], **own})[0] for w in windows])

    @cached_property
    def session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        graph = self.arrays["graph"].tobytes()
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


@cache
def fingerprint() -> str:
    """Of the code that takes a file of sound to its verdict."""
    sound = Path(__file__).parent
    modules = [*sorted(sound.parent.glob("*.py")), *sorted(sound.glob("*.py"))]
    source = "".join(module.read_text("utf-8") for module in modules)
    return hashlib.sha256(source.encode()).hexdigest()[:16]


def needs_graph(detector: SoundDetector, machine: str) -> bool:
    return isinstance(detector, Classifier) and machine in detector.likenesses


def dumps(detector: SoundDetector, machine: str, graph: bytes = b"") -> bytes:
    """It holds no other machine's baseline, and no one's sound."""
    tree, arrays = pack(share := _share(detector, machine, graph))
    method = "" if isinstance(share, Exported) else registry.name_of("sound", type(share))
    head = json.dumps({"method": method, "detector": tree})
    return lzma.compress(safetensors.save({**arrays, "head": _array(head.encode())}))


def loads(content: bytes) -> SoundModel:
    arrays = safetensors.load(lzma.decompress(content))
    head = json.loads(arrays["head"].tobytes())
    kind = registry.detector("sound", head["method"]) if head["method"] else Exported
    detector = unpack(kind, Packed(head["detector"], arrays))
    return SoundModel("", detector, Costs(), seed=0, dataset="", notes=[])


def _share(detector: SoundDetector, machine: str, graph: bytes) -> SoundDetector:
    healthy = detector.machines[machine]
    unheard = Typical("", (0, 0), np.empty(0, np.float32))  # only explanations need it
    shared = {field.name: getattr(detector, field.name) for field in fields(detector)}
    for name, value in shared.items():
        if isinstance(value, dict) and value.keys() <= detector.machines.keys():
            shared[name] = {MACHINE: value[machine]} if machine in value else {}
    shared["machines"] = {MACHINE: replace(healthy, typical=unheard)}
    if not isinstance(detector, Classifier):
        return type(detector)(**shared)
    arrays = {}
    if needs_graph(detector, machine):
        row = list(detector.likenesses).index(machine)
        arrays = {name: detector.arrays[of][[row]] for name, of in OWN_ROWS.items()}
        arrays["graph"] = _array(graph)
    shared["arrays"] = arrays
    return Exported(**shared)


def _array(content: bytes) -> np.ndarray:
    return np.frombuffer(content, np.uint8)
