"""The prototype method: unit(text embedding + weight * unit mean of the shots). Nothing is trained.

The weight is the square root of the shots a class, since the mean's error shrinks at that rate. It
is the median class's for all, because a class with more weight would outscore the others.
"""

from dataclasses import dataclass

import torch.nn.functional as F

from vocabscale.methods.problem import Linear, Problem
from vocabtool.gated.copies import pooled
from vocabtool.gated.held_out import HeldOut, others


@dataclass(frozen=True)
class Prototypes(Linear):
    held_out: HeldOut


def prototype(problem: Problem, weight: float | None = None) -> Prototypes:
    """Without a margin, its targets outscore nearly every open name: see `margin.py`."""
    shots = pooled(problem)
    image = shots.image
    label = shots.label
    totals = shots.class_sums(shots.image)
    weight = weight or float(label.bincount().median()) ** 0.5
    means = F.normalize(shots.text[: shots.targets] + weight * F.normalize(totals), dim=-1)
    logits = shots.scale * image @ means.T
    rest = weight * F.normalize(totals[label] - image, dim=-1)
    own = shots.scale * F.cosine_similarity(image, shots.text[label] + rest)
    logits = logits.scatter(1, label[:, None], own[:, None])
    held_out = HeldOut.untuned(shots).tuned(logits, others(logits, label))
    return Prototypes(shots.scorer(means).weights, shots.scale, held_out)
