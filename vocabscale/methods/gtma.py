"""GTMA (Zhang, Liu and Wang): a pseudo-word, fitted by GRPO to a visual anchor, stands for a name.

The paper does not say how a pseudo-word becomes a label. Here each class has one, anchored on the
mean of its shots. It also leaves the start of the search open. The defaults are a
reading that suits both good and poor names; `vocablab.rivals.gtma_readings` has the others.
"""

from collections.abc import Callable

import torch.nn.functional as F
from torch import Tensor

from vocabscale.backbones.text import Prompts
from vocabscale.errors import InputError
from vocabscale.methods.grpo import GRPO, grpo
from vocabscale.methods.problem import Problem
from vocabscale.methods.settings import Fitted, completed
from vocabscale.tensors import with_gradients

PULL = 0.001  # eta times lam in the paper: how far a step goes towards the nearest real token
STEP_PER_LENGTH = 0.1  # a longer token has further to go


def unsearched(token_length: float) -> dict[str, float]:
    """The step size and the pull for a model with no search, from the length of its tokens."""
    eta = float(f"{STEP_PER_LENGTH * token_length:.1g}")
    return {"eta": eta, "lam": round(PULL / eta, 9)}


def anchors(problem: Problem, purified: bool) -> Tensor:
    """(shots, d): the unit anchor of each image."""
    if not purified:
        return problem.image
    if problem.anchor is None:
        raise InputError(
            f"Cannot purify anchors: there are no patch features from {problem.model.name}. "
            "Use a ViT backbone, or turn purification off (--no-purify)."
        )
    return F.normalize(problem.anchor, dim=-1)


def own_name(problem: Problem, anchor: Tensor) -> tuple[Prompts, Tensor]:
    """The targets' prompts, and as the first pseudo-words their names' own tokens."""
    prompts = problem.prompts(range(len(anchor)))
    return prompts, prompts.words


@with_gradients()
def gtma(
    problem: Problem,
    settings: GRPO | None = None,
    *,
    purified: bool = False,
    start: Callable[[Problem, Tensor], tuple[Prompts, Tensor]] = own_name,
) -> Fitted:
    """Replace each target's name with a pseudo-word whose prompt matches the mean of its shots.

    :param problem: The names and the shots. It needs a backbone.
    :param settings: A `GRPO`; by default ten steps, at the step size searched for the backbone.
    :param purified: Anchor on the images' purified patches, and not on their ordinary features.
    :param start: A function of the problem and the classes' anchors that gives the prompts and the
        first pseudo-words; by default the names' own tokens.
    :returns: A scorer, from image features to logits (images, names), as `svft` returns.

    >>> vocabscale.gtma(pictured)(pictured.feature).shape
    torch.Size([8, 4])
    """

    def rule() -> dict[str, float]:
        return unsearched(problem.model.text.token_length)

    settings, source = completed(settings or GRPO(), problem, "gtma", rule)
    anchor = F.normalize(problem.class_sums(anchors(problem, purified)), dim=-1)  # (targets, d)
    prompts, z = start(problem, anchor)
    weights = problem.scorer(grpo(prompts, z, anchor, settings).text).weights
    return Fitted(weights, problem.scale, settings, source)
