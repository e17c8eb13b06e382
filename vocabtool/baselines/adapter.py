"""CLIP-Adapter (Gao et al. 2023): f = unit(0.2 relu(W2 relu(W1 h)) + 0.8 h), with fixed text.

h is the unnormalised image feature, and the bottleneck is a quarter of its width.
"""

from dataclasses import dataclass, replace

import torch.nn.functional as F
from torch import Tensor

from vocabscale.methods.descent import Descent, Recipe, seeded
from vocabscale.methods.problem import Problem
from vocabtool.baselines.layers import linear_layer

UNSEARCHED_STEP = 3e-3  # for a model that has no search


@dataclass(frozen=True)
class Adapter:
    weights: Tensor  # (C, d): the names' zero-shot embeddings
    scale: float
    down: Tensor  # (d / 4, d)
    up: Tensor  # (d, d / 4)
    ratio: float
    settings: Recipe | None = None  # that it was fitted by; None in one that was saved

    def __call__(self, h: Tensor) -> Tensor:
        change = F.linear(F.linear(h, self.down).relu(), self.up).relu()
        adapted = self.ratio * change + (1 - self.ratio) * h
        return self.scale * F.normalize(adapted, dim=-1) @ self.weights.T


def clip_adapter(
    problem: Problem, recipe: Recipe, *, universe: bool = False, ratio: float = 0.2
) -> Adapter:
    if recipe.lr is None:
        recipe = replace(recipe, lr=UNSEARCHED_STEP)
    width = problem.feature.shape[1]
    generator = seeded(recipe.seed)
    device = problem.feature.device
    down, _ = linear_layer(width, width // 4, generator, device)
    up, _ = linear_layer(width // 4, width, generator, device)
    text = problem.text[: len(problem.rivals(universe))]
    scale = problem.scale
    adapter = Adapter(text, scale, down, up, ratio)
    descent = Descent([down, up], recipe, len(problem.label))
    for batch in descent.batches():
        descent.step(F.cross_entropy(adapter(problem.feature[batch]), problem.label[batch]))
    return Adapter(problem.text, scale, down.detach(), up.detach(), ratio, recipe)
