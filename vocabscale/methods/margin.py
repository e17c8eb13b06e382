"""The margin: one number, taken off every target's logit, that trades targets against open classes.

It is set on held-out shots (`held_out.py`), with no image of an open class, in one of two ways.

**For a share**, it makes the most images right if that percentage of them is of the targets, but
it never leaves the targets' own shots worse off than under zero-shot. A shot whose class is left
out stands for an open class. That overstates the risk where the targets are more like each other
than like the open names, so it counts for less there. A method that leaves the open names' scores
alone, and holds its shots out by formula, also gets a veto (`veto.py`) with this margin.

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
from scipy.special import bdtrc, betaincinv
from torch import Tensor

from vocabscale.files import InputError
from vocabscale.methods.copies import burst_of, is_first, pooled
from vocabscale.methods.held_out import HeldOut, LeavesOut, Method, by_refits, own, usable_shots
from vocabscale.methods.problem import Problem, Scorer
from vocabscale.methods.veto import Veto, leads, risk, weight_for

SHARE = 25.0
# Both, and the crowding's square, were chosen on the suite's training images; see `which_method`.
NAMED = 0.65  # the chance that a spared image of an open class is named rightly
LEAST_WORTH = 0.1  # of a spared shot that plays an open class, in right answers


@dataclass(frozen=True)
class Trade:
    """What the shots say of one margin, in percent. A figure is None where they cannot tell."""

    margin: float
    targets: float | None  # the accuracy of the targets' images among all names
    open_cost: float | None  # the points that open classes lose against zero-shot
    capture: float | None  # the share of open-class images that get a target's name
    capture_low: float | None  # a 90% interval
    capture_high: float | None


@dataclass(frozen=True)
class WithMargin:
    scorer: Scorer
    targets: int
    margin: float
    held_out: HeldOut
    share: float | None  # what the margin was set for, if anything: a share,
    max_drop: float | None  # or the drop that it promises
    veto: Veto | None  # in force only with a share

    def __call__(self, images: Any) -> Tensor:
        scores = self.scorer(images)
        logits = scores[:, : self.targets] - self.margin
        if self.veto and self.share:
            logits = self.veto(images, logits, risk(self.share))
        return torch.cat([logits, scores[:, self.targets :]], 1)

    def trade(self, share: float | None = None) -> Trade:
        """The trade at this margin, or at the one for another share. Nothing is fitted again."""
        margin = self.margin if share is None else margin_for_share(self.held_out, share)
        return trade_at(self.held_out, margin, share or self.share)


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
    """Any method with the margin for `max_drop` if that is given, or else for `share`, or none.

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
    scorer, veto = method(problem), None
    if isinstance(scorer, LeavesOut):
        veto, held = _with_veto(problem, scorer.left_out)
    else:
        one_fold = slow and share is None and max_drop is None
        held = by_refits(method, problem, seed, one_fold)
    if len(problem.names) == problem.targets:
        share, max_drop = None, None
    if not held.known.any() or problem.targets == 1:
        share = None
    margin = 0.0
    if max_drop is not None:
        margin = margin_for_drop(held, max_drop, confidence)
    elif share is not None:
        margin = margin_for_share(held, share)
    return WithMargin(scorer, problem.targets, margin, held, share, max_drop, veto)


def trusted_shots(problem: Problem, held: HeldOut) -> Tensor:
    """Flags the first image of each burst that does not look misfiled."""
    burst = burst_of(problem)
    return is_first(burst) & ~held.misfiled[burst]


def _with_veto(problem: Problem, held: HeldOut) -> tuple[Veto, HeldOut]:
    shots = problem.keep(trusted_shots(problem, held))
    veto = Veto(
        feature=shots.feature,
        label=shots.label,
        text=shots.text,
        is_open=torch.arange(len(shots.text), device=shots.text.device) >= shots.targets,
        scale=shots.scale,
        weight=weight_for(held),
    )
    return veto, veto.on_shots(held, pooled(problem).image, ~held.misfiled)


def margin_for_share(held: HeldOut, share: float) -> float:
    """The margin with the most right answers, if the leads in each part are normally distributed.

    The crowding is the open names' share of a shot's nearest wrong names, up to the first target.
    """
    trusted = held.known & ~held.misfiled
    lead, lead_as_open = leads(held, risk=0)  # a normal law cannot hold an outright veto
    inside, outside = lead[trusted & held.right], lead_as_open[trusted]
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
    return float(margins[allowed & (worth >= worth[allowed].max() - 1e-3)].max())


def trade_at(held: HeldOut, margin: float, share: float | None = None) -> Trade:
    """The interval is Clopper and Pearson's, with classes for samples, since a class is captured
    mostly whole. Its upper end counts each twice, as the estimate is more often too high."""

    def mean(flags: Tensor, rows: Tensor) -> float:
        """A percentage in which every class counts equally."""
        count = held.label[rows].bincount().double()
        flagged = held.label[rows & flags].bincount(minlength=len(count))
        return 100 * float((flagged / count).nanmean())

    lead, lead_as_open = leads(held, risk(share)) if share else (held.lead, held.lead_as_open)
    passed, captured = lead >= margin, lead_as_open >= margin
    targets = mean(held.right & passed, held.known) if held.known.any() else None
    rows = held.lead_as_open.isfinite() & held.plain_open.isfinite() & ~held.misfiled
    if not rows.any():
        return Trade(margin, targets, None, None, None, None)
    plain = held.zero_shot.lead_as_open >= 0
    named = own(held.plain, held.label) > held.plain_open
    capture, count = mean(captured, rows), len(held.label[rows].unique())
    hits = count * capture / 100
    return Trade(
        margin=margin,
        targets=targets,
        open_cost=mean(named & captured, rows) - mean(named & plain, rows),
        capture=capture,
        capture_low=100 * float(betaincinv(hits, count - hits + 1, 0.05)) if hits else 0.0,
        capture_high=100 * float(betaincinv(2 * hits + 1, max(2 * (count - hits), 1e-9), 0.95)),
    )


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
    alpha, least = max_drop / 100, least_drop(shots, confidence)
    if confidence is None:
        place = math.floor(alpha * (shots + 1) + 1e-9)
        needed, how = 100 / max_drop - 1, "on average"
    else:  # P(Beta(k, n + 1 - k) <= alpha) = P(Binomial(n, alpha) > k - 1)
        place = int((bdtrc(range(shots), shots, alpha) >= confidence - 1e-9).sum())
        needed, how = math.log(1 - confidence, 1 - alpha), f"with probability {confidence:g}"
    if place < 1:
        raise InputError(
            f"Too few shots to promise a drop of at most {max_drop:g} points {how}: that takes "
            f"{math.ceil(needed)} distinct images in classes of two or more, and there are "
            f"{shots}. Add images, or accept a drop of {least:g}."
        )
    return min(place, shots)


def margin_for_drop(held: HeldOut, max_drop: float, confidence: float | None = None) -> float:
    """A misfiled shot counts as one of the lost ones, but its lead is never the margin."""
    lead = held.lead[held.known]
    margin = lead.kthvalue(rank(len(lead), max_drop, confidence)).values
    return float(margin.maximum(lead[~held.misfiled[held.known]].min()))
