"""The margin: one number, taken off every target's logit, that trades targets against open classes.

It is set on held-out shots (`held_out.py`), with no image of an open class, in one of two ways.

**For a share**, it makes the most images right if that percentage of them is of the targets, but
it never leaves the targets' own shots worse off than under zero-shot. A shot whose class is left
out stands for an open class. That overstates the risk where the targets are more like each other
than like the open names, so it counts for less there. A method that leaves the open names' scores
alone, and holds its shots out by formula, gets two safeguards with this margin. One is the penalty
(`penalty.py`). The other is a floor: a class with few shots has hardly tested the margin, so where
its logit falls below its zero-shot one, it gets the untrusted part of the difference back.

**For a bounded drop.** The drop is the accuracy among the targets less that among all names. A shot
is lost if it is right among the targets and its lead over the open names is below the margin. With
the k-th smallest of n leads as the margin, the share of new images with a lower lead follows
Beta(k, n + 1 - k) over draws of the shots.

- With k = floor(alpha (n + 1)), the drop is at most alpha on average. One classifier may drop more.
- With a `confidence`, k is the largest rank at which the drop is at most alpha for that share of
  the draws (Vovk 2012).

Names added later void the bound. The final weights use all shots, so the leads come from slightly
weaker fits, and it is approximate. It does not cover a class that has one burst, nor images as
unlike their class as those that are taken for misfiled.
"""

import math
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from scipy.special import bdtrc
from torch import Tensor

from vocabscale.errors import InputError
from vocabscale.methods.problem import Problem, Scorer
from vocabtool.gated.copies import burst_of, is_first, pooled
from vocabtool.gated.held_out import (
    HeldOut,
    LeavesOut,
    Method,
    by_refits,
    trusted_part,
    usable_shots,
)
from vocabtool.gated.penalty import Penalty, weight_for

SHARE = 25.0
# Both, and the crowding's square, were chosen on the suite's training images; see `which_method`.
NAMED = 0.65  # the chance that a spared image of an open class is named rightly
LEAST_WORTH = 0.1  # of a spared shot that plays an open class, in right answers


@dataclass(frozen=True)
class Margin:
    """All that is done to the targets' logits after a method has given them."""

    value: float = 0.0
    penalty: Penalty | None = None
    floor: Tensor | None = None  # (targets,): the part of a shortfall that each gets back

    def __call__(self, feature: Tensor, logits: Tensor, chance: Tensor | None = None) -> Tensor:
        """The targets' final logits (images, targets). Held-out shots bring their own `chance`."""
        logits = logits - self.value
        if self.penalty is None:
            return logits
        image = F.normalize(feature, dim=-1)
        zero_shot = self.penalty.zero_shot(image, logits.shape[1])
        if self.floor is not None:
            logits = logits + self.floor * (zero_shot - logits).clamp(min=0)
        if chance is None:
            chance = self.penalty.chances(image, logits)
        return self.penalty.lowered(logits, zero_shot, chance)


@dataclass(frozen=True)
class WithMargin:
    """A method's scorer with its margin, and what that was set for: a share, a drop or nothing."""

    scorer: Scorer
    targets: int
    margin: Margin
    held_out: HeldOut
    share: float | None = None
    max_drop: float | None = None

    def __call__(self, images: Any) -> Tensor:
        scores = self.scorer(images)
        logits = self.margin(images, scores[:, : self.targets])
        return torch.cat([logits, scores[:, self.targets :]], 1)


def with_margin(
    method: Method,
    problem: Problem,
    *,
    share: float | None = SHARE,
    max_drop: float | None = None,
    confidence: float | None = None,
    seed: int = 0,
    slow: bool = False,
) -> WithMargin:
    """Fit any method, with the margin for `max_drop` if that is given, or else for `share`.

    A drop that the shots are too few to promise is refused. Where they cannot tell what suits a
    share, there is no margin. A `slow` method that gets none holds out only one fold.
    """
    if share is not None and not 0 < share < 100:
        raise InputError(f"The targets' share must lie between 0 and 100, not {share}.")
    if max_drop is not None:
        rank(held_out_count(problem), max_drop, confidence)  # refuse before any tuning
        share = None
    elif confidence is not None:
        raise InputError("A confidence is that of a bounded drop: give the largest drop too.")
    scorer = method(problem)
    m = problem.targets
    if isinstance(scorer, LeavesOut):
        held = scorer.held_out
    else:
        held = by_refits(method, problem, seed, slow and share is None and max_drop is None)
    has_open_names = len(problem.names) > m
    if has_open_names and max_drop is not None:
        margin = Margin(margin_for_drop(held, max_drop, confidence))
        return WithMargin(scorer, m, margin, held, max_drop=max_drop)
    if not (has_open_names and share and held.known.any() and m > 1):
        return WithMargin(scorer, m, Margin(), held)
    if not isinstance(scorer, LeavesOut):
        return WithMargin(scorer, m, Margin(margin_for_share(held, share)), held, share)
    penalty = _penalty(problem, held)
    held = penalty.on_shots(held, pooled(problem).image, ~held.misfiled)
    floor = 1 - trusted_part(held.label.bincount() - 1)
    margin = Margin(margin_for_share(held, share, penalty), penalty, floor)
    return WithMargin(scorer, m, margin, held, share)


def _penalty(problem: Problem, held: HeldOut) -> Penalty:
    """The penalty that tests against the first image of each burst that does not look misfiled."""
    burst = burst_of(problem)
    return Penalty(
        feature=problem.feature,
        label=problem.label,
        rows=(is_first(burst) & ~held.misfiled[burst]).nonzero()[:, 0],
        text=problem.text,
        is_open=torch.arange(len(problem.text), device=problem.text.device) >= problem.targets,
        scale=problem.scale,
        weight=weight_for(held),
    )


def margin_for_share(held: HeldOut, share: float, penalty: Penalty | None = None) -> float:
    """The margin with the most right answers, if the leads in each part are normally distributed.

    The crowding is the open names' share of a shot's nearest wrong names, up to the first target.
    """
    lead = held.lead
    lead_as_open = held.lead_as_open
    if penalty:
        lead = lead - penalty.size(held.chance)
        lead_as_open = lead_as_open - penalty.size(held.chance_as_open)
    trusted = held.known & ~held.misfiled
    inside = lead[trusted & held.right]
    outside = lead_as_open[trusted]
    if len(inside) < 2 or not torch.cat([inside, outside]).isfinite().all():
        return 0.0
    deviations = torch.linspace(-4, 4, 401, device=lead.device)
    margins = inside.mean() + deviations * (inside.std() + 1e-3)
    passed = torch.special.ndtr(-deviations) * len(inside) / len(outside)
    spared = torch.special.ndtr((margins - outside.mean()) / (outside.std() + 1e-3))
    plain = held.zero_shot
    named = float((plain.right & (plain.lead > 0))[trusted].float().mean())
    allowed = passed >= min(named, float(passed[0]) - 0.01)
    crowding = float((held.nearer / (held.nearer + 1)).mean())
    worth = share * passed + (100 - share) * max(NAMED * crowding**2, LEAST_WORTH) * spared
    # Of margins that are worth the same, the highest captures least.
    best = margins[allowed & (worth >= worth[allowed].max() - 1e-3)].max()
    return held.margin_trust * float(best)


def held_out_count(problem: Problem) -> int:
    """The count behind a promise: the bursts in classes that have two or more."""
    return int(usable_shots(pooled(problem).label).sum())


def least_drop(shots: int, confidence: float | None = None) -> float:
    """The smallest drop that this many held-out shots can promise, rounded up."""
    if confidence is None:
        return math.ceil(1000 / (shots + 1)) / 10
    if not 0 < confidence < 1:
        raise InputError(f"The confidence must lie between 0 and 1, as 0.9 does, not {confidence}.")
    return math.ceil(1000 * (1 - (1 - confidence) ** (1 / shots))) / 10 if shots else 100.0


def rank(shots: int, max_drop: float, confidence: float | None = None) -> int:
    """Which smallest lead is the margin, for a drop in percentage points."""
    if not 0 < max_drop < 100:
        raise InputError(f"The largest accepted drop must lie between 0 and 100, not {max_drop}.")
    alpha = max_drop / 100
    least = least_drop(shots, confidence)
    if confidence is None:
        place = math.floor(alpha * (shots + 1) + 1e-9)
        needed = 100 / max_drop - 1
        how = "on average"
    else:  # P(Beta(k, n + 1 - k) <= alpha) = P(Binomial(n, alpha) > k - 1)
        place = int((bdtrc(range(shots), shots, alpha) >= confidence - 1e-9).sum())
        needed = math.log(1 - confidence, 1 - alpha)
        how = f"with probability {confidence:g}"
    if place < 1:
        raise InputError(
            f"Too few shots to promise a drop of at most {max_drop:g} points {how}: that takes "
            f"{math.ceil(needed)} distinct images in classes of two or more, and there are "
            f"{shots}. Add images, or accept a drop of {least:g}."
        )
    return min(place, shots)


def margin_for_drop(held: HeldOut, max_drop: float, confidence: float | None = None) -> float:
    """The margin that bounds the drop. A misfiled shot counts as lost, but never sets it."""
    lead = held.lead[held.known]
    margin = lead.kthvalue(rank(len(lead), max_drop, confidence)).values
    return float(margin.maximum(lead[~held.misfiled[held.known]].min()))
