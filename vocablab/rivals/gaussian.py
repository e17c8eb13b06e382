"""A Gaussian discriminant beside the names (Wang et al. 2024).

    target logit = s cos(x, name) + alpha (<x, mean> - <mean, mean> / 2)

The inner product is that of the shots' shared, shrunk covariance (`likeness.py`), and alpha is
chosen on shots that are left out. The mean of n shots has a squared length that is too large by
variance / n, which is taken off, so that a class with few shots is not at a disadvantage.
"""

from vocablab.rivals.bonus import WithBonus, with_bonus
from vocabscale.methods.problem import Problem
from vocabtool.gated.copies import pooled
from vocabtool.gated.likeness import whiten


def gaussian(problem: Problem) -> WithBonus:
    problem = pooled(problem)
    w = whiten(problem)
    weights = w.means @ w.whitening.T
    bias = (w.variance / w.count - w.means.square().sum(1)) / 2
    left_out = w.shot_mean + (w.variance / w.remaining - w.mean_mean) / 2
    return with_bonus(problem, lambda image: image @ weights.T + bias, left_out)
