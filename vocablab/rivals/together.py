"""Table 1's methods as one model for all classes, which is how Ren et al. (2023) tune CoOp.

Every class has shots. Against the targets, a shot competes only with the names of its own group,
and against the universe with all names. The orthogonality term is the mean over the groups of

    mean of cos(a name of the group, a name outside it) + 1.
"""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from vocablab.rivals.coop import with_context
from vocabscale.methods.descent import Descent, Recipe, learnable
from vocabscale.methods.problem import Linear, Problem


def names_together(
    problem: Problem,
    recipe: Recipe,
    *,
    sizes: Sequence[int],
    universe: bool = False,
    lam: float = 0,
) -> Linear:
    """Tune every name's tokens. `sizes` are those of the groups, whose names are consecutive."""
    prompts = problem.prompts(range(problem.targets))
    words = learnable(prompts.words)
    return _descend(problem, recipe, words, lambda: prompts.encode(words), sizes, universe, lam)


def context_together(
    problem: Problem,
    recipe: Recipe,
    *,
    sizes: Sequence[int],
    universe: bool = False,
    length: int | None = None,
) -> Linear:
    """Tune the context that all names share, as `coop` does."""
    problem, context = with_context(problem, length, recipe.seed)
    prompts = problem.prompts(range(problem.targets))
    return _descend(
        problem, recipe, context, lambda: prompts.encode(None, context), sizes, universe
    )


def _descend(
    problem: Problem,
    recipe: Recipe,
    parameter: Tensor,
    encode: Callable[[], Tensor],
    sizes: Sequence[int],
    universe: bool,
    lam: float = 0,
) -> Linear:
    group = torch.repeat_interleave(problem.label.new_tensor(sizes))
    apart = group[:, None] != group  # (names, names)
    descent = Descent([parameter], recipe, len(problem.label))
    for batch in descent.batches():
        text, label = encode(), problem.label[batch]
        logits = problem.scale * problem.image[batch] @ text.T
        if not universe:
            logits = logits.masked_fill(apart[label], -torch.inf)
        overlap = (text @ text.T)[apart].mean() + 1
        descent.step(F.cross_entropy(logits, label) + lam * overlap)
    return problem.scorer(encode())
