"""Scores for the shots from fits that did not see them: left out one at a time, or by folds."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.methods.descent import seeded
from vocabscale.methods.problem import OnPhotos, Problem, Scorer
from vocabscale.metrics.openness import CHUNK

Method = Callable[[Problem], Scorer]
FOLDS = 4


@runtime_checkable
class LeavesOut(Protocol):
    """A scorer that needs no refits. Its open names keep their zero-shot logits."""

    @property
    def left_out(self) -> Tensor:
        """(shots, targets): each shot's logits, from a fit without that shot."""


@dataclass(frozen=True)
class HeldOut:
    """Shots in their order, scored with no margin by fits that did not see them."""

    logits: Tensor  # (n, targets)
    best_open: Tensor  # (n,), minus infinity if there is no open name
    label: Tensor  # (n,)
    rows: Tensor  # flags these shots among the problem's

    @property
    def gaps(self) -> Tensor:
        return self.logits.gather(1, self.label[:, None])[:, 0] - self.best_open


def usable_shots(label: Tensor) -> Tensor:
    """Flags the shots that can be held out: those that are not their class's only one."""
    return label.bincount()[label] > 1


def folds(label: Tensor, count: int, seed: int) -> Tensor:
    """A fold for each shot, spread evenly within each class; -1 where it cannot be held out."""
    shuffled = torch.randperm(len(label), generator=seeded(seed), device="cpu").to(label.device)
    order = shuffled[label[shuffled].argsort(stable=True)]
    usable = usable_shots(label)
    place = (usable[order].cumsum(0) - 1)[order.argsort()]
    return (place % count).masked_fill(~usable, -1)


def rows_at_a_time(problem: Problem) -> int:
    return CHUNK // len(problem.names) + 1


def nearest_open(problem: Problem) -> tuple[Tensor, Tensor]:
    """(shots,): each shot's highest cosine with an open name, and that name's column."""
    text, parts = problem.text[problem.targets :], problem.image.split(rows_at_a_time(problem))
    cosines, columns = zip(*(best_of(part @ text.T) for part in parts), strict=True)
    return torch.cat(cosines), torch.cat(columns) + problem.targets


def best_of(scores: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's highest score and its column; minus infinity if there are no columns."""
    return F.pad(scores, (0, 1), value=-math.inf).max(1)


def shot_logits(scorer: Scorer, problem: Problem) -> tuple[Tensor, Tensor]:
    """The shots' logits for the targets, and their best logit for an open name."""
    m, step, targets, best_open = problem.targets, rows_at_a_time(problem), [], []
    images = problem.photos if isinstance(scorer, OnPhotos) else problem.feature
    for start in range(0, len(problem.label), step):
        scores = scorer(images[start : start + step]).detach()
        targets.append(scores[:, :m].clone())
        best_open.append(best_of(scores[:, m:])[0])
    return torch.cat(targets), torch.cat(best_open)


def held_out(
    method: Method,
    problem: Problem,
    fitted: Scorer | None = None,
    seed: int = 0,
    turns: int = FOLDS,
) -> HeldOut:
    """From the method's fit to all shots if that leaves them out, or else from refits.

    All usable shots are scored, unless the refits are limited to the first `turns` folds.
    """
    m, rows = problem.targets, usable_shots(problem.label)
    fitted = fitted or method(problem)
    if isinstance(fitted, LeavesOut):
        logits, best_open = fitted.left_out, problem.scale * nearest_open(problem)[0]
    else:
        fold = folds(problem.label, FOLDS, seed)
        rows &= fold < turns
        logits, best_open = problem.text.new_zeros(len(fold), m), problem.text.new_zeros(len(fold))
        for number in fold[rows].unique():
            scorer, out = method(problem.keep(fold != number)), fold == number
            logits[out], best_open[out] = shot_logits(scorer, problem.keep(out))
    return HeldOut(logits[rows], best_open[rows], problem.label[rows], rows)
