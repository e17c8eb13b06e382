"""Submodular-vocabulary fine-tuning (Algorithm 1 of the scaling-law paper).

Each epoch, every class y chooses the K open names S_y that raise its loss most. Then the target
names V and the chosen names descend on

    mean over y of [ -log P(y | x, V + S_y) + lam * mean over S_y of (cos(w_y, w') + 1) ].

A name's parameters are its token rows, seen through the text tower, or in direct SVFT its
embedding w itself. Eq. 10 has the second term in both steps, and Algorithm 1 in the choice alone.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.backbones.text import Prompts
from vocabscale.errors import InputError
from vocabscale.methods.descent import Descent, Recipe, learnable
from vocabscale.methods.problem import Problem
from vocabscale.methods.select import Selector, Shots, greedy
from vocabscale.methods.settings import Fitted, completed
from vocabscale.tensors import with_gradients

DIRECT_STEP = 2e-4  # for unit embeddings: the best over coarse and fine sets of classes together
STEP_PER_LENGTH = 4e-4  # Adam moves every number equally far, so longer tokens need larger steps


def unsearched(token_length: float | None) -> dict[str, float]:
    """The step for a model with no search, from its tokens' length. Direct SVFT has no tokens."""
    return {"lr": float(f"{STEP_PER_LENGTH * token_length:.1g}") if token_length else DIRECT_STEP}


class Direct:
    """Stands in for `Prompts` with no tower: a name's only row is its embedding."""

    def __init__(self, text: Tensor) -> None:
        self.words, self.sizes = text, [1] * len(text)

    def encode(self, words: Tensor) -> Tensor:
        return F.normalize(words, dim=-1)


@with_gradients()
def svft(
    problem: Problem,
    recipe: Recipe | None = None,
    *,
    direct: bool = False,
    k: int | None = None,
    lam: float = 0.0,
    lam_in_loss: bool = True,
    selector: Selector = greedy,
    reselect: bool = True,
    shared: bool = False,
    tune_open: bool = True,
) -> Fitted:
    """Tune the target names against the open names that threaten them most.

    :param problem: The names and the shots.
    :param recipe: The step size and the epochs; by default 20 steps of Adam, at the step size
        that was searched for the backbone.
    :param direct: Tune the prompts' embeddings, which needs no tower, and not the names' tokens.
    :param k: How many open names each class chooses; by default one fewer than the targets.
    :param lam: The weight of the orthogonality term. The paper reports 0 and 1.
    :param lam_in_loss: If false, `lam` weighs in the choice of names alone, as in Algorithm 1.
    :param selector: What chooses the names.
    :param reselect: Choose in every epoch, and not only in the first.
    :param shared: Choose one set for all classes.
    :param tune_open: Tune the chosen names as well as the targets.
    :returns: A scorer, from image features to logits (images, names). Its `weights` hold one unit
        vector a name, its `settings` are the whole recipe, and its `step` says whether the step
        size was "given", "searched" or "not searched".

    >>> scorer = vocabscale.svft(problem, direct=True)
    >>> scorer(image).shape
    torch.Size([12, 6])
    """
    if problem.backbone is None and not direct:
        raise InputError("SVFT needs the text tower of the embeddings' model, or `direct=True`.")
    if k is not None and k < 0:
        raise InputError(f"k must be 0 or more, not {k}.")

    def rule() -> dict[str, float]:
        return unsearched(None if direct else problem.model.text.token_length)

    recipe, source = completed(recipe or Recipe(), problem, "svft", rule, direct=direct)
    m, scale, label = problem.targets, problem.scale, problem.label
    k = min(max(1, m - 1) if k is None else k, len(problem.names) - m)
    balance = 1 / label.bincount()[label]  # each class counts equally
    text = problem.text.clone()  # the embedding of each name's present rows
    shots = Shots(problem.image, label, text, m, scale)
    rows = _Rows(problem, direct)
    descent = Descent(rows.add(range(m)), recipe, len(label))
    for epoch, batches in enumerate(descent.epochs()):
        if reselect or epoch == 0:
            chosen = shots.hard_names(k, lam, selector, shared) if k else label.new_zeros(m, 0)
            # The epoch's one wait for the device: the names must be known to be tokenised.
            names = [*range(m), *sorted({m + j for j in chosen.flatten().tolist() if j >= 0})]
            present = _indices(names, text)
            tuned = names if tune_open else names[:m]
            member = _membership(chosen, len(text))[:, present[m:]]
            descent.add(rows.add(tuned))
        for batch in batches:
            encoded = rows.embeddings(tuned)
            own, others = encoded[:m], encoded[m:] if tune_open else text[present[m:]]
            x, y = shots.image[batch], label[batch]
            hard = (x @ others.T).masked_fill(~member[y], -torch.inf)
            losses = F.cross_entropy(torch.cat([x @ own.T, hard], 1), y, reduction="none")
            loss = losses @ balance[batch] / balance[batch].sum()
            if lam and lam_in_loss:
                overlap = ((own @ others.T + 1) * member).sum(1) / member.sum(1).clamp(min=1)
                loss = loss + lam * overlap.mean()
            descent.step(loss, [rows.of[name] for name in tuned])
            shots.move(present[: len(tuned)], rows.moved(tuned))
    return Fitted(text, scale, recipe, source)


class _Rows:
    """The parameters of each name that has been tuned, and their embeddings.

    After a step, the names that moved are encoded for the next choice. That pass is kept with its
    activations and serves the next gradient too, so a name that stays chosen takes two passes
    through the tower in a step, one forwards and one backwards.
    """

    def __init__(self, problem: Problem, direct: bool) -> None:
        self.problem, self.direct = problem, direct
        self.of: dict[int, Tensor] = {}
        self.kept_names: list[int] = []
        self.kept = problem.text[:0].clone()

    def add(self, names: Sequence[int]) -> list[Tensor]:
        """Give parameters to those of the names that have none, and return the new ones."""
        new = [name for name in names if name not in self.of]
        if new:
            prompts = self._prompts(new)
            self.of.update(
                zip(new, map(learnable, prompts.words.split(prompts.sizes)), strict=True)
            )
        return [self.of[name] for name in new]

    def moved(self, names: list[int]) -> Tensor:
        """The embeddings of the names that a step has moved."""
        self.kept_names, self.kept = names, self._encode(names)
        return self.kept.detach()

    def embeddings(self, names: list[int]) -> Tensor:
        """The embeddings of these names, with gradients."""
        new = sorted(set(names) - set(self.kept_names))
        if 2 * len(new) > len(names):  # the kept pass would mostly carry names that have left
            self.kept_names, self.kept, new = [], self.kept[:0].detach(), names
        place = {name: row for row, name in enumerate(self.kept_names + new)}
        encoded = torch.cat([self.kept, self._encode(new)]) if new else self.kept
        return encoded[_indices([place[name] for name in names], encoded)]

    def _prompts(self, names: list[int]) -> Prompts | Direct:
        return Direct(self.problem.text[names]) if self.direct else self.problem.prompts(names)

    def _encode(self, names: list[int]) -> Tensor:
        return self._prompts(names).encode(torch.cat([self.of[name] for name in names]))


def _indices(numbers: list[int], like: Tensor) -> Tensor:
    return torch.tensor(numbers, device="cpu").to(like.device, non_blocking=True)


def _membership(chosen: Tensor, names: int) -> Tensor:
    """(targets, names): did the class choose this name? A -1, for no name, marks a target."""
    targets = len(chosen)
    return chosen.new_zeros(targets, names, dtype=torch.bool).scatter(1, targets + chosen, True)
