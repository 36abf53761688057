import pytest
import torch
from transformers import Dinov2Config, Dinov2Model

from ml_core.photos import dino, weights
from tests.photos import require_weights


@pytest.mark.parametrize(("dtype", "grid"), [(torch.float32, (4, 9)), (torch.bfloat16, (5, 5))])
@torch.inference_mode()
def test_its_tokens_are_those_of_transformers(dtype, grid):
    require_weights()
    config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    theirs = Dinov2Model.from_pretrained(
        weights.fetch().parent, config=config, attn_implementation="eager"
    ).to(dtype)
    size = (1, 3, *(dino.PATCH_PX * side for side in grid))
    image = torch.randn(size, generator=torch.Generator().manual_seed(0)).to(dtype)
    states = theirs(image, output_hidden_states=True).hidden_states
    ours = dino.Dinov2(weights.fetch(), torch.device("cpu"), dtype).tokens(image, (4, 12))
    torch.testing.assert_close(ours, theirs.layernorm(torch.cat([states[4], states[12]]))[:, 1:])
