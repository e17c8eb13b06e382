"""A caller's tensors, checked under the argument's name, and a caller's torch modes, set aside."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from vocabscale.errors import InputError, refuse_torch_data

Array = Tensor | ArrayLike


@contextmanager
def without_autocast() -> Iterator[None]:
    """A caller's autocast would round our logits to 16 bits. This is also a decorator."""
    with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
        yield


@contextmanager
def with_gradients() -> Iterator[None]:
    """The same, and gradients work inside it even under a caller's `inference_mode`."""
    with without_autocast(), torch.inference_mode(False), torch.enable_grad():
        yield


def tensor(name: str, value: Array, *axes: str, **sizes: int) -> Tensor:
    """`value` on its own device, with one dimension for each of `axes`. `sizes` fixes lengths."""
    refuse_torch_data(value)
    try:
        result = value if isinstance(value, Tensor) else torch.from_numpy(np.array(value))
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"`{name}` must be a tensor or an array of numbers.") from error
    shape = tuple(result.shape)
    lengths = dict(zip(axes, shape, strict=False))
    if len(shape) != len(axes) or not sizes.items() <= lengths.items():
        wanted = ", ".join(f"{axis} = {sizes[axis]}" if axis in sizes else axis for axis in axes)
        raise InputError(f"`{name}` must have the shape ({wanted}), not {shape}.")
    if result.isnan().any():
        raise InputError(f"Row {int(result.isnan().nonzero()[0, 0])} of `{name}` holds NaN.")
    return result


def indices(name: str, value: Array, axis: str, length: int, below: float = torch.inf) -> Tensor:
    """`value` as a tensor of `length` whole numbers, from 0 up to but excluding `below`."""
    result = tensor(name, value, axis, **{axis: length})
    wrong = result[(result.long() != result) | (result.long() < 0) | (result.long() >= below)]
    if len(wrong):
        span = "0 or more" if below == torch.inf else f"0 to {below - 1}"
        raise InputError(f"`{name}` must hold whole numbers of {span}, not {wrong[0].item()}.")
    return result.long()


def embeddings(name: str, value: Array, axis: str, **sizes: int) -> Tensor:
    """`value` as a tensor of float32 rows, each of which has a direction."""
    result = tensor(name, value, axis, "width", **sizes).detach().float()
    if not len(result):
        raise InputError(f"`{name}` has no rows.")
    wrong = (result.isinf().any(1) | ~result.any(1)).nonzero()
    if len(wrong):
        raise InputError(f"Row {int(wrong[0])} of `{name}` is all zero, or holds infinity.")
    return result
