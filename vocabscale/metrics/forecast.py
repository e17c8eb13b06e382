"""Accuracy at any vocabulary size: exact up to the open names at hand, extrapolated beyond.

An image that is right among the targets, and beaten by k of n open names, survives a random N of
them with probability C(n-k, N) / C(n, N). Beyond n, only an image with k = 0 survives, and each
further name beats it with some small chance p. The r highest open scores of the image are fitted
with an exponential tail above the next one, u, which gives p = r / n * exp((u - true) / scale).
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vocabscale.files import InputError
from vocabscale.metrics.openness import rivals

TOP = 160  # scores kept for each image: enough for the tail of any half of the names
DRAWS = 200
FEWEST = 8  # open names needed to extrapolate
# The tail is a model, and its error grows with the reach. Going x times beyond the names at hand,
# the interval treats the number of further names as uncertain by a factor of x^0.3 (one standard
# deviation). This and the tail's length were chosen on CIFAR-100's training images.
MODEL_ERROR = 0.3


@dataclass(frozen=True)
class Threats:
    """Which open names beat which images. An image's open names are those outside its block."""

    label: Tensor  # (N,)
    weight: Tensor  # (N,): blocks count equally, and an image that is wrong in its block is 0
    at_hand: Tensor  # (N,): n
    beaten_by: Tensor  # (N,): k
    lead: Tensor  # (N, TOP): the highest open scores, less the true score
    leader: Tensor  # (N, TOP): their names
    bits: np.ndarray  # (names, N / 8): does this open name beat this image?
    candidates: np.ndarray  # the names that are open to some image

    @classmethod
    def of(cls, scores: Tensor, label: Tensor, group: Tensor) -> "Threats":
        return cls.of_chunks([scores], scores.gather(1, label[:, None])[:, 0], label, group)

    @classmethod
    def of_chunks(
        cls, scores: Iterable[Tensor], true: Tensor, label: Tensor, group: Tensor
    ) -> "Threats":
        own, k = group[label], torch.zeros_like(label)
        right = torch.ones_like(label, dtype=torch.bool)
        lead, leader, bits = true.new_empty(len(label), 0), label.new_empty(len(label), 0), []
        for columns, part, beats in rivals(scores, label, true):
            is_open = group[columns] != own[:, None]
            right &= ~(beats & ~is_open).any(1)
            beats &= is_open
            k += beats.sum(1)
            bits.append(np.packbits(beats.T.contiguous().cpu().numpy(), axis=1))
            new = part.where(is_open, -torch.inf).topk(min(TOP, part.shape[1]))
            lead = torch.cat([lead, new.values - true[:, None]], 1)
            lead, place = lead.topk(min(TOP, lead.shape[1]))
            leader = torch.cat([leader, new.indices + columns.start], 1).gather(1, place)
        blocks = own.unique()
        weight = 100 * right / own.bincount()[own].double() / len(blocks)
        candidates = np.flatnonzero(((group != blocks[0]) | (len(blocks) > 1)).cpu().numpy())
        at_hand = len(group) - group.bincount()[own]
        return cls(label, weight, at_hand, k, lead, leader, np.concatenate(bits), candidates)

    @property
    def size(self) -> int:
        """The number of open names that every image has at hand."""
        return int(self.at_hand.min())

    def exact(self, size: int) -> float:
        """The mean accuracy over all draws of `size` of the names at hand."""
        return float(self.weight @ self._survival(size))

    def _survival(self, size: int) -> Tensor:
        n, k = self.at_hand.double(), self.beaten_by.double()
        left = (n - size).clamp(min=0)
        ratio = (
            (n - k + 1).lgamma() - (n + 1).lgamma() + (left + 1).lgamma() - (left - k + 1).lgamma()
        )
        return ratio.exp().where(k <= left, 0).clamp(max=1)

    def forecast(self, size: int, seed: int = 0) -> tuple[float, float, float]:
        """The accuracy among `size` open names, and a 90% interval."""
        rng = np.random.default_rng(seed)
        if size <= self.size:
            accuracy = self.exact(size)
            if size == 0 or size == self.at_hand.max():
                return accuracy, accuracy, accuracy
            share = size / float(self.at_hand.double().mean())
            draws = np.array([self._drawn(share, rng) for _ in range(DRAWS)])
        elif self.size < FEWEST:
            raise InputError(
                f"Forecasting beyond the open names at hand takes {FEWEST} of them, and there are "
                f"{self.size}. Encode the images with a vocabulary."
            )
        else:
            further = (size - self.at_hand).clamp(min=0)
            accuracy = float(
                self.weight @ (self._survival(size) * _outlasts(self.lead, self.at_hand, further))
            )
            # Estimates from random halves of the names vary as much as this one would over
            # fresh lists, and one synonym can take a whole class, so names are what is resampled.
            draws = np.array([self._from_half(size, rng) for _ in range(DRAWS)])
            draws += accuracy - np.median(draws)
        low, high = np.quantile(draws, [0.05, 0.95]).clip(0, self.exact(0)).tolist()
        return accuracy, min(low, accuracy), max(high, accuracy)

    def _drawn(self, share: float, rng: np.random.Generator) -> float:
        """The accuracy among one random share of the names."""
        names = rng.choice(
            self.candidates, round(share * len(self.candidates)), False, shuffle=False
        )
        lost = np.unpackbits(np.bitwise_or.reduce(self.bits[names], axis=0))[: len(self.label)]
        return float(self.weight.cpu().numpy() @ (1 - lost))

    def _from_half(self, size: int, rng: np.random.Generator) -> float:
        half = torch.as_tensor(rng.random(len(self.bits)) < 0.5, device=self.lead.device)
        kept = half[self.leader]
        rows = (self.weight > 0) & ~(kept & (self.lead >= 0)).any(1)
        lead = self.lead[rows].where(kept[rows], -torch.inf).sort(1, descending=True).values
        n, error = (
            self.at_hand[rows] / 2,
            (size / self.size) ** (MODEL_ERROR * rng.standard_normal()),
        )
        further = (size - n).clamp(min=0) * error
        return float(self.weight[rows] @ _outlasts(lead, n, further))

    def costliest(self, names: Sequence[str], count: int = 5) -> list[dict[str, Any]]:
        """The names that take the most accuracy, and from which classes, the hardest hit first.

        A lost image is shared equally among the names that beat it, so that the points of all
        names add up to the whole drop.
        """
        share = (self.weight / self.beaten_by.clamp(min=1)).cpu().numpy()
        label = self.label.cpu().numpy()

        def shares(rows: np.ndarray) -> np.ndarray:
            return np.unpackbits(rows, axis=-1, count=len(share)) * share

        parts = np.array_split(self.bits, self.bits.size // 2**18 + 1)
        points, found = np.concatenate([shares(part).sum(1) for part in parts]), []
        for name in np.argsort(-points.round(9), kind="stable")[:count]:
            if points[name] > 0:
                taken = np.bincount(label, shares(self.bits[name])).round(9)
                victims = [names[c] for c in np.argsort(-taken, kind="stable")[:3] if taken[c]]
                found.append(
                    {"name": names[name], "points": float(points[name]), "takes_from": victims}
                )
        return found

    def power_law(self, size: int) -> float:
        """The usual forecast: a line through the last decade of the log-log curve."""
        sizes = np.geomspace(max(1, self.size / 10), self.size, 10).round()
        curve = np.log([max(self.exact(int(n)), 1e-9) for n in sizes])
        return math.exp(np.polyval(np.polyfit(np.log(sizes), curve, 1), math.log(size)))


def _outlasts(lead: Tensor, at_hand: Tensor, further: Tensor) -> Tensor:
    """(N,): the chance that none of `further` new names beats the image, from its sorted leads."""
    known = lead.isfinite().sum(1, keepdim=True)
    r = (
        (at_hand[:, None].sqrt() / 3)
        .round()
        .clamp(3, TOP // 4)
        .long()
        .minimum(known - 1)
        .clamp(min=1)
    )
    threshold = lead.gather(1, r).double()
    scale = lead.double().cumsum(1).gather(1, r - 1) / r - threshold
    p = r / at_hand[:, None] * (threshold.clamp(max=0) / scale.clamp(min=1e-12)).exp()
    return (-further * p[:, 0].nan_to_num(1.0)).exp()
