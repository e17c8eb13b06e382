"""CoOp (Zhou et al. 2022): learn the context vectors that all names share."""

from dataclasses import replace

import torch
import torch.nn.functional as F

from vocabscale.methods.descent import DEFAULT, Descent, Recipe, learnable
from vocabscale.methods.problem import Linear, Problem


def coop(
    problem: Problem, recipe: Recipe = DEFAULT, *, universe: bool = False, length: int | None = None
) -> Linear:
    """The context starts as the template's words or, given a `length`, as N(0, 0.02^2) vectors."""
    if length:
        problem = replace(problem, template="x " * length + "{}.")
    prompts = problem.prompts(problem.rivals(universe))
    context = prompts.context.clone()
    if length:
        context.normal_(0, 0.02, generator=torch.Generator(context.device).manual_seed(recipe.seed))
    context = learnable(context)
    descent = Descent([context], recipe, len(problem.label))
    for batch in descent.batches():
        logits = problem.backbone.scale * problem.image[batch] @ prompts.encode(context=context).T
        descent.step(F.cross_entropy(logits, problem.label[batch]))
    everything = problem.prompts(problem.rivals(universe=True))
    return problem.scorer(everything.encode(context=context.detach()))
