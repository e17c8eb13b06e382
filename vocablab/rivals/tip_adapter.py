"""Tip-Adapter (Zhang et al. 2022): s cos(x, name) + alpha mean exp(-sharpness (1 - cos(x, shot))).

The mean is over a target's shots. The paper has a sum, which is the same for equal classes and
favours the larger of unequal ones. It searches for alpha and the sharpness on further images; here
they are chosen on shots that are left out, and there is no augmentation.
"""

import torch.nn.functional as F
from torch import Tensor

from vocablab.rivals.bonus import WithBonus, with_bonus
from vocabscale.methods.problem import Problem
from vocabtool.gated.copies import pooled

SHARPNESSES = (1.0, 2.0, 4.0, 8.0, 16.0)  # the first is the paper's start, and wins a tie


def tip_adapter(problem: Problem) -> WithBonus:
    problem = pooled(problem)
    own = F.one_hot(problem.label, problem.targets).to(problem.image)
    count, cosines = own.sum(0), problem.image @ problem.image.T

    def fit(sharpness: float) -> WithBonus:
        def bonus(image: Tensor) -> Tensor:
            return (sharpness * (image @ problem.image.T - 1)).exp() @ own / count

        affinity = (sharpness * (cosines - 1)).exp().fill_diagonal_(0)
        return with_bonus(problem, bonus, affinity @ own / (count - own).clamp(min=1))

    return min(map(fit, SHARPNESSES), key=lambda scorer: scorer.loss)
