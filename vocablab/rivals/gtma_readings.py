"""Other readings of GTMA: a start to pass to `gtma`, and modes that need no labels.

The literal reading is `gtma(problem, settings, **LITERAL)`.
"""

from dataclasses import replace
from typing import Any

import torch.nn.functional as F
from torch import Tensor

from vocablab.rivals.initialiser import Initialiser, initialiser
from vocabscale.backbones.text import Prompts
from vocabscale.methods.grpo import GRPO, Trace, grpo
from vocabscale.methods.gtma import anchors, own_name
from vocabscale.methods.problem import Linear, Problem, Scorer
from vocabscale.methods.zero_shot import zero_shot


def mlp_guess(
    problem: Problem, anchor: Tensor, mlp: Initialiser | None = None
) -> tuple[Prompts, Tensor]:
    """A start of one token for each anchor, z_0 = MLP(anchor). The MLP has seen text alone."""
    mlp = mlp or initialiser(problem.model, str(problem.template))
    prompts = replace(problem, names=mlp.nouns).prompts([0] * len(anchor))
    return prompts, mlp(anchor)


LITERAL: dict[str, Any] = {"start": mlp_guess, "purified": True}


def class_anchors(problem: Problem, purified: bool = True) -> Tensor:
    """(targets, d): the unit mean of each class's anchors."""
    return F.normalize(problem.class_sums(anchors(problem, purified)), dim=-1)


def confident_anchors(problem: Problem, purified: bool = True, count: int = 8) -> Tensor:
    """(targets, d): the same from the images that are surest of each name. Labels are not read."""
    belief = zero_shot(problem)(problem.feature)[:, : problem.targets].log_softmax(1)
    surest = belief.topk(min(count, len(belief)), dim=0).indices
    return F.normalize(anchors(problem, purified)[surest].sum(0), dim=-1)


def pseudo_words(problem: Problem, anchor: Tensor, settings: GRPO) -> Trace:
    """One token for each anchor, from the MLP's guess."""
    return grpo(*mlp_guess(problem, anchor), anchor, settings)


def gtma_unlabelled(problem: Problem, settings: GRPO, *, purified: bool = True) -> Linear:
    """With unlabelled images; each pseudo-word starts as its name's own tokens."""
    anchor = confident_anchors(problem, purified)
    return problem.scorer(grpo(*own_name(problem, anchor), anchor, settings).text)


def gtma_per_image(problem: Problem, settings: GRPO) -> Scorer:
    """Algorithm 1 as written: each image is its own anchor, and takes the nearest name."""

    def scorer(anchor: Tensor) -> Tensor:
        trace = pseudo_words(problem, F.normalize(anchor, dim=-1), settings)
        return zero_shot(problem)(trace.text)

    return scorer


def nearest_mean(problem: Problem, *, purified: bool = True, labelled: bool = True) -> Linear:
    """The baseline that the paper omits: GTMA's anchors as the class weights, with no word."""
    return problem.scorer((class_anchors if labelled else confident_anchors)(problem, purified))
