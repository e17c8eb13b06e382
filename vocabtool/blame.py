"""Which open names are to blame for the images that a classifier loses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vocabscale.metrics.threats import Threats


def takes(threats: Threats, name: int) -> Tensor:
    """(images,): is the image right among the targets, and beaten by this name?"""
    return torch.from_numpy(_taken(threats, threats.bits[name]) > 0)


def points(threats: Threats) -> np.ndarray:
    """(names,): the accuracy that each name takes. They add up to the whole drop."""
    parts = np.array_split(threats.bits, threats.bits.size // 2**18 + 1)
    return np.concatenate([_taken(threats, part).sum(1) for part in parts])


def culprits(threats: Threats) -> float:
    """The effective number of names behind the drop: k, if k names take equal parts of it."""
    taken = points(threats)
    return float(taken.sum() ** 2 / (taken @ taken)) if taken.any() else 0.0


def costliest(threats: Threats, names: Sequence[str], count: int = 5) -> list[dict[str, Any]]:
    """The names that take the most accuracy, and from which classes, the hardest hit first."""
    costs = points(threats)
    found = []
    for name in np.argsort(-costs.round(9), kind="stable")[:count]:
        if costs[name]:
            by_image = _taken(threats, threats.bits[name])
            by_class = np.bincount(threats.label.numpy(), by_image).round(9)
            hardest = np.argsort(-by_class, kind="stable")[:3]
            victims = [names[c] for c in hardest if by_class[c]]
            found.append({"name": names[name], "points": float(costs[name]), "takes_from": victims})
    return found


def _taken(threats: Threats, bits: np.ndarray) -> np.ndarray:
    """The points that names take from each image, which is shared among all that beat it."""
    share = (threats.weight / threats.beaten_by.clamp(min=1)).numpy()
    return np.unpackbits(bits, axis=-1, count=len(share)) * share
