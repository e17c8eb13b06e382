"""CoOp (Zhou et al. 2022): learn the context vectors that all names share."""

from dataclasses import replace

import torch.nn.functional as F
from torch import Tensor

from vocabscale.backbones.templates import TEMPLATE
from vocabscale.methods.descent import Descent, Recipe, learnable, seeded
from vocabscale.methods.problem import Linear, Problem
from vocabtool.baselines.layers import noise


def with_context(
    problem: Problem, length: int | None = None, seed: int = 0
) -> tuple[Problem, Tensor]:
    """The problem with CoOp's prompt in place of a dataset's own template, and the context to tune.

    The context starts as "a photo of a" or, given a `length`, as so many N(0, 0.02^2) vectors.
    """
    problem = replace(problem, template="the " * length + "{}." if length else TEMPLATE)
    words = problem.prompts([0]).context
    return problem, learnable(noise(words, 0.02, seeded(seed)) if length else words)


def coop(
    problem: Problem, recipe: Recipe, *, universe: bool = False, length: int | None = None
) -> Linear:
    problem, context = with_context(problem, length, recipe.seed)
    prompts = problem.prompts(problem.rivals(universe))
    descent = Descent([context], recipe, len(problem.label))
    for batch in descent.batches():
        logits = problem.scale * problem.image[batch] @ prompts.encode(context=context).T
        descent.step(F.cross_entropy(logits, problem.label[batch]))
    everything = problem.prompts(problem.rivals(universe=True))
    return problem.scorer(everything.encode(context=context.detach()))
