"""The loss of the output stage; `stage.py` says how to use it."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ml_core.stage import Variant


def loss(
    logits: Tensor, targets: Tensor, boost: Tensor, variant: Variant = Variant.CALIBRATED
) -> Tensor:
    """Of (batch, class) logits and targets, with (class,) weights. It is safe in a CUDA graph."""
    losses = binary_cross_entropy_with_logits(
        logits, targets, pos_weight=boost, reduction="none"
    ).mean(dim=1)
    if variant == Variant.BACKGROUND_LOSS:
        equal = -logits.log_softmax(dim=1).mean(dim=1)
        losses = torch.where(targets.sum(dim=1) > 0, losses, equal)
    return losses.mean()
