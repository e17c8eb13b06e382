"""The prototype method: unit(text embedding + unit mean of the shots). Nothing is trained."""

import torch.nn.functional as F
from torch import Tensor

from vocabscale.methods.problem import Linear, Problem


def shot_means(problem: Problem) -> Tensor:
    return F.normalize(problem.class_sums(problem.image), dim=-1)


def prototype(problem: Problem) -> Linear:
    """Without a margin, its targets outscore every open name: see `margin.py`."""
    return problem.scorer(
        F.normalize(problem.text[: problem.targets] + shot_means(problem), dim=-1)
    )


def left_out_scores(problem: Problem) -> Tensor:
    """(shots,): each shot's true logit under the prototype made without it."""
    image, label = problem.image, problem.label
    others = F.normalize(problem.class_sums(image)[label] - image, dim=-1)
    return problem.backbone.scale * F.cosine_similarity(image, problem.text[label] + others)
