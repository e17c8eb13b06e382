"""Which open names beat which images, and the exact accuracy that follows from it.

An image that is right among the targets, and beaten by k of the n open names, survives a random m
of them with probability C(n-k, m) / C(n, m).
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vocabscale.metrics.openness import rivals, survival


@dataclass(frozen=True)
class Threats:
    """N images against their open names, which are the names outside an image's own group."""

    label: Tensor  # (N,)
    weight: Tensor  # (N,): groups count equally, and an image that is wrong in its group is 0
    at_hand: Tensor  # (N,): n
    beaten_by: Tensor  # (N,): k
    bits: np.ndarray  # (names, N / 8): does this open name beat this image?
    group: Tensor  # (names,)

    @classmethod
    def of(cls, scores: Tensor, label: Tensor, group: Tensor) -> "Threats":
        return cls.of_chunks([scores], scores.gather(1, label[:, None])[:, 0], label, group)

    @classmethod
    def of_chunks(
        cls, scores: Iterable[Tensor], true: Tensor, label: Tensor, group: Tensor
    ) -> "Threats":
        own, beaten_by, bits = group[label], torch.zeros_like(label), []
        right = torch.ones_like(label, dtype=torch.bool)
        for columns, beats in rivals(scores, label, true):
            is_open = group[columns] != own[:, None]
            right &= ~(beats & ~is_open).any(1)
            beats &= is_open
            beaten_by += beats.sum(1)
            bits.append(np.packbits(beats.T.contiguous().cpu().numpy(), axis=1))
        return cls(
            label=label.cpu(),
            weight=100 * right.cpu() / own.bincount()[own].cpu().double() / len(own.unique()),
            at_hand=(len(group) - group.bincount()[own]).cpu(),
            beaten_by=beaten_by.cpu(),
            bits=np.concatenate(bits),
            group=group.cpu(),
        )

    @property
    def size(self) -> int:
        """The number of open names that every image has at hand."""
        return int(self.at_hand.min())

    def survival(self, size: int) -> Tensor:
        """(N,): the chance that none of `size` random names at hand beats the image."""
        chance = torch.empty_like(self.weight)
        for names in self.at_hand.unique().tolist():
            rows = self.at_hand == names
            (by_count,) = survival(self.at_hand.new_tensor([min(size, names)]), names)
            chance[rows] = by_count[self.beaten_by[rows]]
        return chance

    def exact(self, size: int) -> float:
        """The mean accuracy over all draws of `size` of the names at hand."""
        return float(self.weight @ self.survival(size))
