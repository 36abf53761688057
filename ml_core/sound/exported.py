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

from ml_core.costs import Costs
from ml_core.packing import Packed, pack, unpack
from ml_core.sound.baseline import Baseline, Typical
from ml_core.sound.classifier import Classifier
from ml_core.sound.features import Batch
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


def needs_graph(detector: Baseline, machine: str) -> bool:
    return detector.mel_rows(machine) > 0


def dumps(detector: Baseline, machine: str, graph: bytes = b"") -> bytes:
    """It holds no other machine's baseline, and no one's sound."""
    tree, arrays = pack(share := _share(detector, machine, graph))
    head = json.dumps({"exported": isinstance(share, Exported), "detector": tree})
    return lzma.compress(safetensors.save({**arrays, "head": _array(head.encode())}))


def loads(content: bytes) -> SoundModel:
    arrays = safetensors.load(lzma.decompress(content))
    head = json.loads(arrays["head"].tobytes())
    detector = unpack(Exported if head["exported"] else Baseline, Packed(head["detector"], arrays))
    return SoundModel("", detector, Costs(), seed=0, dataset="", notes=[])


def _share(detector: Baseline, machine: str, graph: bytes) -> Baseline:
    healthy = detector.machines[machine]
    unheard = Typical("", (0, 0), np.empty(0, np.float32))  # only explanations need it
    machines = {MACHINE: replace(healthy, typical=unheard)}
    if not isinstance(detector, Classifier):
        return Baseline(machines)

    def own(by_machine: dict[str, Any]) -> dict[str, Any]:
        return {MACHINE: by_machine[machine]} if machine in by_machine else {}

    arrays = {}
    if needs_graph(detector, machine):
        row = list(detector.likenesses).index(machine)
        arrays = {name: detector.arrays[of][[row]] for name, of in OWN_ROWS.items()}
        arrays["graph"] = _array(graph)
    shared = {field.name: getattr(detector, field.name) for field in fields(Classifier)}
    shared |= {"likenesses": own(detector.likenesses), "loans": own(detector.loans)}
    shared |= {"machines": machines, "arrays": arrays}
    return Exported(**shared)


def _array(content: bytes) -> np.ndarray:
    return np.frombuffer(content, np.uint8)
