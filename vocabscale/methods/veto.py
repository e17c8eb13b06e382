"""The veto: a target loses score on an image that an open name fits better than it fits the shots.

Tuning raises a target wherever an image is like its shots, and so also on a look-alike's images.
Let c be an image's best target, and let zero-shot give it the open name j. Its gap is

    cos(image, j) - cos(image, c).

The shots of c have gaps for the same two names, so Student's t-test gives the chance that a new
image of c has so large a gap. A few shots say little about a variance, so theirs is mixed with that
within all classes, which counts as `pooling` further shots (after Smyth 2004).

If the chance is below the accepted risk, c gets no more than its zero-shot logit, and so loses to
j. If it is only below DOUBT, the targets lose weight * log(DOUBT / chance), down to that logit.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
import torch.nn.functional as F
from scipy.special import stdtr
from torch import Tensor

from vocabscale.methods.held_out import HeldOut, own
from vocabscale.methods.problem import sums
from vocabscale.metrics.openness import chunk_width

# All were chosen on the suite's training images.
EVEN_RISK = 0.025 / 3  # 2.5% at the usual share
DOUBT, POOLING = 0.2, 2.0
WEIGHT = 0.5  # in standard deviations of the shots' leads


def risk(share: float) -> float:
    """It is in proportion to the odds of an open class."""
    return EVEN_RISK * (100 - share) / share


def penalty(chance: Tensor, weight: float, risk: float) -> Tensor:
    """Infinite below the risk, and 0 where the chance is NaN."""
    doubt = (DOUBT / chance.clamp(min=1e-30)).log().nan_to_num().clamp(min=0)
    return (weight * doubt).masked_fill(chance < risk, torch.inf)


def weight_for(held: HeldOut) -> float:
    lead = held.lead[~held.misfiled]
    return WEIGHT * float((lead - lead.nanmean()).square().nanmean().sqrt().nan_to_num())


def leads(held: HeldOut, risk: float) -> tuple[Tensor, Tensor]:
    """The shots' leads in both parts, less their penalties, which are finite at a risk of 0."""
    weight = weight_for(held)
    return (
        held.lead - penalty(held.chance, weight, risk),
        held.lead_as_open - penalty(held.chance_as_open, weight, risk),
    )


@dataclass(frozen=True, kw_only=True)
class Veto:
    feature: Tensor  # (n, d): shots, of which no two are near-copies
    label: Tensor  # (n,)
    text: Tensor  # (names, d): the zero-shot embeddings, targets first
    is_open: Tensor  # (names,)
    scale: float
    weight: float
    pooling: float = POOLING

    def __call__(self, feature: Tensor, logits: Tensor, risk: float) -> Tensor:
        """The targets' logits (images, targets), each row less its penalty."""
        image = F.normalize(feature, dim=-1)
        parts = image.split(chunk_width(len(self.text)))
        winner = torch.cat([(part @ self.text.T).argmax(1) for part in parts])
        chance = self.chance(image, logits.argmax(1), winner, self.is_open[winner])
        plain = self.scale * image @ self.text[: logits.shape[1]].T
        return lowered(logits, plain, penalty(chance, self.weight, risk))

    def chance(
        self,
        image: Tensor,
        target: Tensor,
        rival: Tensor,
        asked: Tensor,
        shot: Tensor | None = None,
    ) -> Tensor:
        """(images,): the chance of each `asked` image's gap between `rival` and `target`, and NaN
        for the rest. Where an image is itself a shot, `shot` has its row, left out of its class."""
        chances = torch.full_like(image[:, 0], torch.nan)
        for number in target[asked].unique().tolist():
            rows, shots = asked & (target == number), (self.label == number).nonzero()[:, 0]
            direction = self.text[rival[rows]] - self.text[number]  # (rows, d)
            gaps = direction @ F.normalize(self.feature[shots], dim=-1).T  # (rows, shots)
            # The other classes' share of the sum of squares, and of its degrees of freedom.
            scatter, freedom = self._scatter
            rest = (direction @ scatter * direction).sum(1) - _squares(gaps)
            if shot is not None:
                gaps[shot[rows, None] == shots] = torch.nan
            gap = (direction * image[rows]).sum(1)
            chances[rows] = self._t_test(gap, gaps, rest.clamp(min=0), freedom - len(shots) + 1)
        return chances

    def on_shots(self, held: HeldOut, image: Tensor, kept: Tensor) -> HeldOut:
        """With the chances for both parts that a shot plays. `kept` flags the veto's own shots."""
        shot, is_open = (kept.cumsum(0) - 1).where(kept, -1), self.is_open[held.winner]
        logits = held.logits.where(held.known[:, None], held.plain)
        other = logits.scatter(1, held.label[:, None], -torch.inf).argmax(1)
        named = is_open | (held.winner == held.label)
        return replace(
            held,
            chance=self.chance(image, logits.argmax(1), held.winner, is_open, shot),
            chance_as_open=self.chance(image, other, held.winner, named),
        )

    @cached_property
    def _scatter(self) -> tuple[Tensor, int]:
        """Of the shots about their class means, (d, d), and its degrees of freedom."""
        image, count = F.normalize(self.feature, dim=-1), self.label.bincount()
        residual = image - (sums(image, self.label, len(count)) / count[:, None])[self.label]
        return residual.T @ residual, len(image) - int(count.count_nonzero())

    def _t_test(self, gap: Tensor, gaps: Tensor, rest: Tensor, rest_freedom: int) -> Tensor:
        """One-sided, of each `gap` against the numbers in its row of `gaps`. NaN with too few."""
        n, squares = gaps.isfinite().sum(1), _squares(gaps)
        own_freedom, all_freedom = n - 1 + self.pooling, n - 1 + rest_freedom
        variance = (squares + self.pooling * (squares + rest) / all_freedom) / own_freedom
        t = (gap - gaps.nanmean(1)) / (variance * (1 + 1 / n)).sqrt()
        freedom = own_freedom.minimum(all_freedom)
        return gap.new_tensor(stdtr(freedom.cpu().numpy(), -t.cpu().numpy()))


def _squares(gaps: Tensor) -> Tensor:
    return (gaps - gaps.nanmean(1, True)).square().nansum(1)


def lowered(logits: Tensor, plain: Tensor, penalty: Tensor) -> Tensor:
    """Each row less its penalty, or less what leaves its best target with its zero-shot logit."""
    top, target = logits.max(1)
    return logits - (top - own(plain, target)).clamp(min=0).minimum(penalty)[:, None]
