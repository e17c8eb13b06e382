"""Class-name tuning (Eq. 9 of the scaling-law paper): learn the token rows of the names.

    loss = cross-entropy among the names + lam * mean of cos(target name, open name) + 1

Each name owns its rows, so two names that share a word do not share parameters.
"""

import torch
import torch.nn.functional as F

from vocabscale.methods.descent import Descent, Recipe, learnable
from vocabscale.methods.problem import Linear, Problem


def tune_names(
    problem: Problem,
    recipe: Recipe,
    *,
    universe: bool = False,
    lam: float = 0.0,
    tune_open: bool = False,
) -> Linear:
    """Tune the target names against each other or, with `universe`, against all names.

    Open names are frozen, as the paper's second takeaway has it, unless `tune_open` is set, which
    gives Eq. 9 as written.
    """
    m, scale = problem.targets, problem.scale
    tuned = problem.rivals(tune_open)
    prompts = problem.prompts(tuned)
    words = learnable(prompts.words)
    rivals = len(problem.rivals(universe))
    descent = Descent([words], recipe, len(problem.label))
    for batch in descent.batches():
        text = torch.cat([prompts.encode(words), problem.text[len(tuned) :]])
        loss = F.cross_entropy(scale * problem.image[batch] @ text[:rivals].T, problem.label[batch])
        if lam and len(text) > m:
            loss = loss + lam * (text[:m].mean(0) @ text[m:].mean(0) + 1)
        descent.step(loss)
    return problem.scorer(prompts.encode(words.detach()))
