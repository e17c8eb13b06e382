"""CoCoOp (Zhou et al. 2022): each image shifts every context vector by W2 relu(W1 f + b1) + b2.

There is no fixed class matrix: every image needs its own text pass over all names.
"""

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from vocablab.rivals.coop import with_context
from vocabscale.backbones.text import Prompts
from vocabscale.methods.descent import Descent, Recipe, seeded
from vocabscale.methods.problem import Problem, Scorer
from vocabtool.baselines.layers import linear_layer


def cocoop(problem: Problem, recipe: Recipe) -> Scorer:
    problem, context = with_context(problem)
    targets = problem.prompts(problem.rivals(universe=False))
    width, generator = problem.text.shape[1], seeded(recipe.seed)
    first = linear_layer(width, max(1, width // 16), generator, context.device)
    second = linear_layer(max(1, width // 16), context.shape[1], generator, context.device)

    def logits(prompts: Prompts, image: Tensor) -> Tensor:
        shift = F.linear(F.linear(image, *first).relu(), *second)
        return problem.scale * prompts.encode(context=context + shift) @ image

    descent = Descent([context, *first, *second], recipe, len(problem.label))
    for batch in descent.batches():
        scores = torch.stack([logits(targets, image) for image in problem.image[batch]])
        descent.step(F.cross_entropy(scores, problem.label[batch]))

    @torch.no_grad()
    def scorer(feature: Tensor) -> Tensor:
        everything = problem.prompts(problem.rivals(universe=True))
        images = tqdm(F.normalize(feature, dim=-1), "CoCoOp", delay=3, leave=False)
        return torch.stack([logits(everything, image) for image in images])

    return scorer
