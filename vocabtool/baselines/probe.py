"""A linear probe: L2 logistic regression on unnormalised features, for the target names.

A probe has no score for a name without images, so open names keep their zero-shot logits. Softmax
leaves the probe's logits free up to a constant for each image. That constant puts the two on one
scale: an image's mean probe logit is set to its mean zero-shot logit over the target names.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.methods.descent import learnable
from vocabscale.methods.problem import Linear, Problem


@dataclass(frozen=True)
class Probe:
    weights: Tensor  # (C, d): the names' zero-shot embeddings, targets first
    scale: float
    coefficients: Tensor  # (targets, d)
    bias: Tensor  # (targets,)

    def __call__(self, feature: Tensor) -> Tensor:
        scores = Linear(self.weights, self.scale)(feature)
        m = len(self.bias)
        probe = F.linear(feature, self.coefficients, self.bias)
        level = (scores[:, :m] - probe).mean(1, keepdim=True)
        return torch.cat([probe + level, scores[:, m:]], dim=1)


def linear_probe(problem: Problem, *, c: float = 1.0, iterations: int = 1000) -> Probe:
    """Minimise c * summed cross-entropy + |W|^2 / 2 by L-BFGS."""
    m = problem.targets
    x = problem.feature
    weight = learnable(x.new_zeros(m, x.shape[1]))
    bias = learnable(x.new_zeros(m))
    optimiser = torch.optim.LBFGS(
        [weight, bias], max_iter=iterations, history_size=10, line_search_fn="strong_wolfe"
    )

    def closure() -> Tensor:
        optimiser.zero_grad()
        loss = F.cross_entropy(F.linear(x, weight, bias), problem.label, reduction="sum")
        loss = loss + weight.square().sum() / (2 * c)
        loss.backward()
        return loss.detach()

    optimiser.step(closure)
    return Probe(problem.text, problem.scale, weight.detach(), bias.detach())
