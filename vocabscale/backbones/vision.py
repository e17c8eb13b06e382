"""Image towers: pixels to a pooled feature, and to patch features in the same space."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from PIL import Image
from torch import Tensor, nn

from vocabscale.backbones.device import mixed_precision


@dataclass(frozen=True)
class ImageTower:
    """A frozen image encoder.

    `forward` maps pixels to the unnormalised feature (B, d) and the patch features (B, P, d), or
    None for the latter where the tower has none in the joint space. `blocks` and `stem` are set
    for a plain ViT only: its transformer blocks, and the module whose output is its input tokens.
    """

    module: nn.Module
    preprocess: Callable[[Image.Image], Tensor]
    preprocessing: str
    forward: Callable[[Tensor], tuple[Tensor, Tensor | None]]
    has_patches: bool = True
    blocks: nn.ModuleList | None = None
    stem: nn.Module | None = None
    width: int = 0  # of the tokens in `blocks`

    def __call__(self, pixels: Tensor) -> tuple[Tensor, Tensor | None]:
        device = next(self.module.parameters()).device
        with mixed_precision(device):
            pooled, patches = self.forward(pixels.to(device))
        return pooled.float(), None if patches is None else patches.float()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that decides an image's feature: weights, layers and preprocessing."""
        layers = [type(layer).__name__ for layer in self.module.modules()]
        digest = hashlib.sha256(f"{self.preprocessing}{layers}".encode())
        for weights in self.module.state_dict().values():
            digest.update(weights.cpu().contiguous().numpy().data)
        return digest.hexdigest()


def purify(pooled: Tensor, patches: Tensor) -> Tensor:
    """GTMA's anchor (its section 3.1): the pooled feature attends to the patches, W_q = W_k = I."""
    attention = torch.einsum("bd,bpd->bp", pooled, patches) / pooled.shape[-1] ** 0.5
    return torch.einsum("bp,bpd->bd", attention.softmax(-1), patches)
