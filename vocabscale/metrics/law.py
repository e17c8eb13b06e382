"""The vocabulary scaling law, which book/law.md derives.

Of the images that are right among the targets, the share that survives n random open names is

    S(n) = 1 / (1 + (n / half_size) ^ exponent)

so the log-odds of survival fall along a straight line in log n, whose slope is the exponent.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.optimize import least_squares
from scipy.special import expit, logit

from vocabscale.errors import InputError
from vocabscale.metrics.threats import Threats
from vocabscale.tensors import Array, indices, tensor


@dataclass(frozen=True)
class Law:
    """The law's constants. Both are NaN with under two open names, or no right image to lose.

    If no open name takes an image, the half size is infinite and the exponent NaN.
    """

    acc_c: float  # the accuracy among the targets alone, in percent
    half_size: float  # the number of open names at which half of that is left
    exponent: float

    @classmethod
    def of(cls, threats: Threats) -> "Law":
        sizes = spaced(threats.size)
        return cls.of_curve(threats.exact(0), sizes, [threats.exact(size) for size in sizes])

    @classmethod
    def of_curve(cls, acc_c: float, sizes: Sequence[int], accuracies: Sequence[float]) -> "Law":
        """The least-squares fit to the accuracies at rising sizes."""
        if len(sizes) < 2 or not acc_c:
            return cls(acc_c=acc_c, half_size=math.nan, exponent=math.nan)
        share, x = np.array(accuracies) / acc_c, np.log(np.array(sizes) / sizes[-1])
        if share[-1] > 1 - 1e-9:
            return cls(acc_c=acc_c, half_size=math.inf, exponent=math.nan)
        start, bounds = [logit(max(share[-1], 0.01)), 1], ([-np.inf, 0.05], [np.inf, 20])
        fit = least_squares(lambda p: expit(p[0] - p[1] * x) - share, start, "3-point", bounds)
        level, exponent = fit.x.tolist()
        return cls(acc_c=acc_c, half_size=sizes[-1] * math.exp(level / exponent), exponent=exponent)

    def accuracy(self, n: Any) -> Any:
        """The law's accuracy in percent among the targets and n open names, or an array of n."""
        exponent = 1.0 if math.isnan(self.exponent) else self.exponent
        return self.acc_c / (1 + (np.asarray(n) / self.half_size) ** exponent)


def fit_law(logits: Array, labels: Array, targets: int) -> Law:
    """Fit the law to the exact curve of accuracy against the number of open names.

    :param logits: Scores of shape (images, names), as a tensor or an array.
    :param labels: Each image's true column. Images of open names are left out.
    :param targets: The first `targets` columns are the targets, and the rest are open names.
    :returns: An object with `half_size`, `exponent`, `acc_c` and `accuracy(n)`, in percent. If no
        open name takes an image, the half size is infinite and the exponent NaN.

    >>> law = vocabscale.fit_law([[2.0, 0.0, 1.0, 1.0], [0.0, 2.0, 1.0, 1.0]], [0, 1], targets=2)
    >>> law.acc_c, law.half_size
    (100.0, inf)
    """
    scores = tensor("logits", logits, "images", "names").detach()
    images, names = scores.shape
    label = indices("labels", labels, "images", images, below=names).to(scores.device)
    own = label < targets
    if not own.any() or names - targets < 2:
        raise InputError(f"The law needs an image of the {targets} targets, and two open names.")
    group = (torch.arange(names, device=scores.device) >= targets).long()
    return Law.of(Threats.of(scores[own], label[own], group))


def spaced(largest: int) -> list[int]:
    """Up to 20 sizes from 1 to `largest`, evenly spaced in their logarithm."""
    return sorted({round(largest ** (step / 19)) for step in range(20)}) if largest else []
