"""Linear layers in 8-bit integers, on oneDNN's kernels for x86 CPUs. The results are approximate.

A few channels of a transformer are far larger than the rest, and would use up the 8 bits. So inputs
and weights are both rotated first, which spreads those channels out and keeps their product
(Ashkboos et al. 2024, QuaRot). Each token has its own scale, so no result depends on its batch.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

MIXED = 64  # channels that are rotated together; the rotation's cost grows with this

Affine = Callable[[Tensor], Tensor]


def quantise(layer: nn.Linear) -> None:
    """Give a frozen layer an integer forward pass, and an integer gradient for its input."""
    forward = _affine(layer.weight, layer.bias)

    @cache
    def transposed() -> Affine:  # only tuning needs it
        return _affine(layer.weight.T, layer.weight.new_zeros(()))

    layer.forward = lambda x: _Frozen.apply(x, forward, transposed)  # type: ignore[assignment]


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(state: Any, x: Tensor, forward: Affine, transposed: Callable[[], Affine]) -> Tensor:
        state.transposed = transposed
        return forward(x)

    @staticmethod
    def backward(state: Any, gradient: Tensor) -> Any:
        return state.transposed()(gradient), None, None


def _affine(weight: Tensor, bias: Tensor) -> Affine:
    """The function x -> x @ weight.T + bias."""
    hadamard = weight.new_ones(1, 1)
    while len(hadamard) < math.gcd(MIXED, weight.shape[1]):
        hadamard = torch.kron(hadamard.new_tensor([[1, 1], [1, -1]]) / 2**0.5, hadamard)

    def rotated(x: Tensor) -> Tensor:
        return (x.reshape(-1, len(hadamard)) @ hadamard).view(x.shape)

    # AVX2 adds each two neighbouring products in 16 bits, so two weights must also fit 8 together.
    weight = rotated(weight)
    step = _step(torch.cat([weight, weight[:, ::2] + weight[:, 1::2]], 1))
    packed = torch.ops.onednn.qlinear_prepack((weight / step).round().to(torch.int8), None)
    operands = packed, step.flatten(), torch.zeros_like(step, dtype=torch.long).flatten()
    plain_output = None, 1.0, 0, torch.float32, "none", list[float](), ""

    def affine(x: Tensor) -> Tensor:
        x = rotated(x)
        scale = _step(x)
        codes = x.div_(scale).round_().to(torch.int8).view(torch.uint8).add_(128)
        y = torch.ops.onednn.qlinear_pointwise(codes, 1.0, 128, *operands, *plain_output)
        return torch.addcmul(bias, y, scale, out=y)

    return affine


def _step(x: Tensor) -> Tensor:
    """For each row, the value of one unit when its largest entry is 127."""
    return torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True)).clamp(min=1e-20) / 127
