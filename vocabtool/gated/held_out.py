"""Scores for the shots from fits that did not see them. Each shot plays two parts.

- An image of a target: the fit lacks the shot and its near-copies.
- An image of an open class: the fit lacks its whole class, whose name joins the open names. That
  stands for open classes that resemble the targets as much as these resemble each other.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, runtime_checkable

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import trange

from vocabscale.methods.descent import seeded
from vocabscale.methods.problem import Problem, Scorer
from vocabtool.gated.copies import burst_of, is_first
from vocabtool.scores import chunk_width

Method = Callable[[Problem], Scorer]
FOLDS = 4
MISFILED = 4  # median deviations by which a misfiled shot falls short of the others
FEWEST = 10  # shots that it takes to know a misfiled one
HALF_TRUST = 4  # spare shots at which an estimate is half trusted; chosen on training images


@dataclass(frozen=True)
class HeldOut:
    """One row for each burst, in their order, with no margin. What is not known is NaN."""

    logits: Tensor  # (n, targets), as an image of a target
    best_open: Tensor  # (n,), beside those logits; minus infinity if there is no open name
    as_open: Tensor  # (n,): the best other target's logit, as an image of an open class
    label: Tensor  # (n,)
    plain: Tensor  # (n, targets): the zero-shot logits
    plain_open: Tensor  # (n,): the best zero-shot logit of an open name
    nearer: Tensor  # (n,): how many open names beat every other target under zero-shot
    like: Tensor  # (n,): the cosine with the mean of its class's other shots
    winner: Tensor  # (n,): zero-shot's best name
    chance: Tensor  # (n,): of so good a fit to that name, where it is open (`penalty.py`)
    chance_as_open: Tensor  # (n,): the same, as an image of an open class
    margin_trust: float = 1.0  # the part of the best margin that is taken

    @classmethod
    def untuned(cls, shots: Problem) -> "HeldOut":
        """Zero-shot's scores for the `pooled` shots, which a method starts from."""
        m = shots.targets
        label = shots.label
        rows = chunk_width(len(shots.names))
        plain = shots.scale * shots.image @ shots.text[:m].T
        as_open = best(others(plain, label))
        best_open = []
        nearer = []
        winner = []
        for image, rival in zip(shots.image.split(rows), as_open.split(rows), strict=True):
            logits = shots.scale * image @ shots.text.T
            winner.append(logits.argmax(1))
            best_open.append(best(logits[:, m:]))
            nearer.append(logits[:, m:].gt_(rival[:, None]).sum(1))
        rest = shots.class_sums(shots.image)[label] - shots.image
        return cls(
            logits=plain,
            best_open=torch.cat(best_open),
            as_open=as_open,
            label=label,
            plain=plain,
            plain_open=torch.cat(best_open),
            nearer=torch.cat(nearer),
            like=F.cosine_similarity(shots.image, rest).where(usable_shots(label), math.nan),
            winner=torch.cat(winner),
            chance=torch.full_like(as_open, math.nan),
            chance_as_open=torch.full_like(as_open, math.nan),
        )

    def tuned(self, logits: Tensor, as_open: Tensor) -> "HeldOut":
        """A copy with a method's logits, from fits without the shot and without its class."""
        known = usable_shots(self.label)[:, None]
        return replace(self, logits=logits.where(known, math.nan), as_open=best(as_open))

    @property
    def known(self) -> Tensor:
        """Flags the rows that have `logits`."""
        return ~self.logits[:, 0].isnan()

    @cached_property
    def lead(self) -> Tensor:
        return self.logits.amax(1) - self.best_open

    @cached_property
    def lead_as_open(self) -> Tensor:
        return self.as_open - own(self.plain, self.label).maximum(self.best_open)

    @cached_property
    def right(self) -> Tensor:
        """Flags the rows that are named rightly among the targets."""
        return self.known & (self.logits.argmax(1) == self.label)

    @cached_property
    def zero_shot(self) -> "HeldOut":
        as_open = best(others(self.plain, self.label))
        return replace(self, logits=self.plain, best_open=self.plain_open, as_open=as_open)

    @cached_property
    def misfiled(self) -> Tensor:
        """Flags the rows that fit their class far worse than the others fit theirs: by their lead,
        by their likeness to its other shots and by its name, on average."""
        lead = own(self.logits, self.label) - self.best_open
        fits = torch.stack([lead, self.like, own(self.plain, self.label)])
        short = fits.nanmedian(1, True).values - fits
        deviations = short / short.abs().nanmedian(1, True).values.clamp(min=1e-4)
        return (deviations.nanmean(0) > MISFILED) & self.known & (self.known.sum() >= FEWEST)


@runtime_checkable
class LeavesOut(Protocol):
    """A scorer that holds its shots out by formula, and needs no refits."""

    @property
    def held_out(self) -> HeldOut: ...


def usable_shots(label: Tensor) -> Tensor:
    """Flags the shots that can be held out: those that are not their class's only one."""
    return label.bincount()[label] > 1


def trusted_part(spare: Tensor) -> Tensor:
    """How far to trust an estimate from this many spare shots: those beyond a class's first."""
    return spare**2 / (spare**2 + HALF_TRUST**2)


def own(scores: Tensor, label: Tensor) -> Tensor:
    """(n,): each row's score for its own class."""
    return scores.gather(1, label[:, None])[:, 0]


def others(scores: Tensor, label: Tensor) -> Tensor:
    """(n, targets - 1): each row's scores for the classes that are not its own."""
    before = torch.arange(scores.shape[1] - 1, device=label.device) < label[:, None]
    return scores[:, :-1].where(before, scores[:, 1:])


def best(scores: Tensor) -> Tensor:
    """Each row's highest score; minus infinity if there are no columns."""
    return scores.amax(1) if scores.shape[1] else scores.new_full([len(scores)], -math.inf)


def folds(problem: Problem, count: int, seed: int) -> Tensor:
    """A fold for each shot, the same within a burst and spread evenly within a class.

    It is -1 for a class's only burst, which cannot be held out.
    """
    burst = burst_of(problem)
    label = problem.label[is_first(burst)]
    shuffled = torch.randperm(len(label), generator=seeded(seed), device="cpu").to(label.device)
    order = shuffled[label[shuffled].argsort(stable=True)]
    usable = usable_shots(label)
    place = (usable[order].cumsum(0) - 1)[order.argsort()]
    return (place % count).masked_fill(~usable, -1)[burst]


def by_refits(method: Method, problem: Problem, seed: int, one_fold: bool = False) -> HeldOut:
    """Hold the shots out of any method by fitting it again, for all folds or only the first.

    A burst is scored by its first image. As an open class, a shot only gets its name's zero-shot
    logit back. That understates the lead where training has taught the other targets to avoid it.
    """
    first = is_first(burst_of(problem))
    fold = folds(problem, FOLDS, seed)
    shots = problem.keep(first)
    logits = shots.text.new_full((len(shots.label), shots.targets), math.nan)
    best_open = logits[:, 0].clone()
    for number in trange(1 if one_fold else FOLDS, desc="Holding shots out", delay=3, leave=False):
        out = fold == number
        if out.any():
            scores = shot_logits(method(problem.keep(~out)), problem.keep(out & first))
            logits[out[first]], best_open[out[first]] = scores
    held = HeldOut.untuned(shots).tuned(logits, others(logits, shots.label))
    return replace(held, best_open=best_open)


def shot_logits(scorer: Scorer, problem: Problem) -> tuple[Tensor, Tensor]:
    """The shots' logits for the targets, and their best logit for an open name."""
    m = problem.targets
    targets = []
    best_open = []
    for feature in problem.feature.split(chunk_width(len(problem.names))):
        scores = scorer(feature).detach()
        targets.append(scores[:, :m].clone())
        best_open.append(best(scores[:, m:]))
    return torch.cat(targets), torch.cat(best_open)
