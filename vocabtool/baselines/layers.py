"""Random starting values, drawn on the CPU from an explicit generator."""

import torch
from torch import Tensor

from vocabscale.methods.descent import learnable


def noise(like: Tensor, deviation: float, generator: torch.Generator) -> Tensor:
    return deviation * torch.randn(like.shape, generator=generator, device="cpu").to(like)


def linear_layer(
    inputs: int, outputs: int, generator: torch.Generator, device: torch.device
) -> tuple[Tensor, Tensor]:
    """A weight and a bias, drawn as `nn.Linear` draws them."""
    values = torch.empty(outputs, inputs + 1, device="cpu")
    values = values.uniform_(-(inputs**-0.5), inputs**-0.5, generator=generator).to(device)
    return learnable(values[:, 1:]), learnable(values[:, 0])
