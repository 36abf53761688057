"""The CNN-Transformer as an ONNX graph, which all the machines of a version share."""

import logging
import warnings

import torch
from torch import Tensor, nn

from ml_core.sound.classifier import Classifier
from ml_core.sound.exported import OWN_ROWS
from ml_core.sound.network import CnnTransformer

logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it misses torchvision, and says so


class _Shared(nn.Module):
    def __init__(self, network: CnnTransformer) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.network.hear(*inputs)


def export(classifier: Classifier) -> bytes:
    """For one window of any length. It takes seconds."""
    preset, arrays = classifier.preset, classifier.arrays
    mels = torch.zeros(1, preset.mel_rows, 2 * preset.crop_frames)
    own = [torch.tensor(arrays[name][:1]) for name in OWN_ROWS.values()]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # torch's, to itself
        program = torch.onnx.export(
            _Shared(CnnTransformer.from_arrays(preset, arrays)).eval(),
            (mels, *own),
            input_names=["mels", *OWN_ROWS],
            dynamic_shapes=[({2: torch.export.Dim.DYNAMIC}, *(None for _each in own))],
            verbose=False,
        )
    assert program
    proto = program.model_proto
    for node in proto.graph.node:  # each carries a stack trace, with this computer's paths
        node.ClearField("metadata_props")
    return proto.SerializeToString()
