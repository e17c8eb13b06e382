"""Likeness: the cosine of an image with a class's mean shot, once both are whitened.

Whitening shrinks the directions in which the shots of one class differ from each other, such as
pose and background. With S the scatter of the shots about their class means, the inner product is
<u, v> = u' (S + ridge I)^-1 v. The ridge is the variance of one shot, summed over dimensions: as if
d further shots had varied equally in all d directions.

The mean of n shots is longer than its class's true mean by about sqrt(1 + noise / n), where noise
is the ratio of a shot's variance to the true mean's squared length. Its cosines are too small by
that factor, and are multiplied by it, so that a class with few shots is not at a disadvantage.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.methods.problem import Problem

MOST_NOISE = 10.0  # reached only where the shots of a class have next to nothing in common


@dataclass(frozen=True)
class Whitened:
    """The whitening and the means, and each shot's inner products in a fit without that shot.

    A class's only shot cannot be left out, and its row means nothing in its own column.
    """

    whitening: Tensor  # (d, d)
    means: Tensor  # (targets, d), whitened
    count: Tensor  # (targets,): the shots in each mean
    variance: Tensor  # of a new shot about its class's true mean, summed over dimensions
    shot_shot: Tensor  # (shots, 1)
    shot_mean: Tensor  # (shots, targets)
    mean_mean: Tensor  # (shots, targets)
    remaining: Tensor  # (shots, targets): the shots in each mean, without this one


def whiten(problem: Problem) -> Whitened:
    x = problem.image
    label = problem.label
    count = label.bincount(minlength=problem.targets).to(x)
    means = problem.class_sums(x) / count[:, None]
    residual = x - means[label]
    ridge = residual.square().sum() / max(len(x) - problem.targets, 1) + 1e-6
    identity = torch.eye(x.shape[1], dtype=torch.float64, device=x.device)
    root = torch.linalg.cholesky(identity + residual.T @ residual / ridge)
    whitening = torch.linalg.solve_triangular(root.T, identity, upper=True).float()
    residual = residual @ whitening
    means = means @ whitening

    # Without a shot, S loses n / (n - 1) r r' for its residual r. By the formula of Sherman and
    # Morrison, every inner product <u, v> then gains <u, pull> <v, pull>.
    x = means[label] + residual
    n = count[label, None]
    own = label[:, None]
    others = (n - 1).clamp(min=1)
    pull = residual / (ridge * others / n - residual.square().sum(1, True)).sqrt()

    def inner(u: Tensor, v: Tensor) -> Tensor:
        return (u * v).sum(1, True) + (u * pull).sum(1, True) * (v * pull).sum(1, True)

    pulled = pull @ means.T
    own_mean = means[label] - residual / others
    shot_mean = x @ means.T + (x * pull).sum(1, True) * pulled
    mean_mean = means.square().sum(1) + pulled.square()
    return Whitened(
        whitening=whitening,
        means=means,
        count=count,
        variance=(inner(residual, residual) * n / others).sum() / (n > 1).sum().clamp(min=1),
        shot_shot=inner(x, x),
        shot_mean=shot_mean.scatter_(1, own, inner(x, own_mean)),
        mean_mean=mean_mean.scatter_(1, own, inner(own_mean, own_mean)),
        remaining=count.expand_as(pulled).scatter(1, own, others),
    )


def likeness(problem: Problem) -> tuple[Tensor, Tensor, Tensor]:
    """The whitening, the means, and the shots' likenesses (shots, targets), each left out in turn.

    An image x has the likenesses unit(x @ whitening) @ means.T.
    """
    w = whiten(problem)
    noise = w.variance / (w.shot_shot.mean() - w.variance).maximum(w.variance / MOST_NOISE)
    means = F.normalize(w.means) * (1 + noise / w.count[:, None]).sqrt()
    cosines = w.shot_mean / (w.shot_shot * w.mean_mean).sqrt()
    return w.whitening, means, cosines * (1 + noise / w.remaining).sqrt()
