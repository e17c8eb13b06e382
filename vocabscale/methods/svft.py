"""Submodular-vocabulary fine-tuning (Algorithm 1 of the scaling-law paper).

Each epoch, every class y chooses the K open names S_y that raise its loss most. Then the token
rows of the target names V and of the chosen names descend on

    mean over y of [ -log P(y | x, V + S_y) + lam * mean over S_y of (cos(w_y, w') + 1) ].

Algorithm 1 prints the loss without the second term; this follows Eq. 10.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.methods.descent import DEFAULT, Descent, Recipe, learnable
from vocabscale.methods.problem import Linear, Problem
from vocabscale.methods.prototype import shot_means
from vocabscale.methods.select import Selector, greedy, hard_names, shots_by_class


def svft(
    problem: Problem,
    recipe: Recipe = DEFAULT,
    *,
    k: int | None = None,
    lam: float = 0.0,
    selector: Selector = greedy,
    reselect: bool = True,
    shared: bool = False,
    tune_open: bool = True,
    prototype_weight: float = 0.0,
) -> Linear:
    """The defaults are the paper's: K = |V| - 1, a set for each class, chosen anew each epoch.

    `prototype_weight` is not in the paper: it adds that much of the shots' mean to each target.
    """
    m, scale, label = problem.targets, problem.backbone.scale, problem.label
    k = min(max(1, m - 1) if k is None else k, len(problem.names) - m)
    shots = shots_by_class(label, m)
    balance = 1 / (shots >= 0).sum(1)[label]  # each class counts equally
    means = prototype_weight * shot_means(problem)
    text = problem.scorer(F.normalize(problem.text[:m] + means, dim=-1)).weights

    targets = problem.prompts(range(m))
    words = learnable(targets.words)
    descent = Descent([words], recipe, len(label))
    rows: dict[int, Tensor] = {}  # an open name gets its own rows when it is first chosen

    def open_encoder(columns: Tensor) -> Callable[[], Tensor]:
        if not (tune_open and len(columns)):
            return lambda: text[columns]
        numbers = columns.tolist()
        prompts = problem.prompts(numbers)
        for number, start in zip(numbers, prompts.words.split(prompts.sizes), strict=True):
            if number not in rows:
                rows[number] = learnable(start)
                descent.parameters.append(rows[number])
        return lambda: prompts.encode(torch.cat([rows[number] for number in numbers]))

    def encode_targets() -> Tensor:
        return F.normalize(targets.encode(words) + means, dim=-1)

    for epoch, batches in enumerate(descent.epochs()):
        if reselect or epoch == 0:
            chosen = shots[:, :0]
            if k:
                chosen = hard_names(problem.image, shots, text, scale, k, lam, selector, shared)
            names, place = chosen.unique(return_inverse=True)
            member = chosen.new_zeros(m, len(names), dtype=torch.bool).scatter(1, place, True)
            columns, member = m + names[names >= 0], member[:, names >= 0]
            encode_open = open_encoder(columns)
        for batch in batches:
            own, others, x, y = encode_targets(), encode_open(), problem.image[batch], label[batch]
            hard = (scale * x @ others.T).masked_fill(~member[y], -torch.inf)
            loss = F.cross_entropy(torch.cat([scale * x @ own.T, hard], 1), y, reduction="none")
            overlap = ((own @ others.T + 1) * member).sum(1) / member.sum(1).clamp(min=1)
            descent.step(loss @ balance[batch] / balance[batch].sum() + lam * overlap.mean())
        with torch.no_grad():  # only these names moved, so only they are encoded again
            text[:m], text[columns] = encode_targets(), encode_open()
    return Linear(text, scale)
