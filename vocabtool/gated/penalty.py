"""The penalty: targets lose score on an image that an open name fits better than it fits the shots.

Tuning raises a target wherever an image is like its shots, and so also on a look-alike's images.
Let c be an image's best target, and let zero-shot give it the open name j. Its gap is

    cos(image, j) - cos(image, c).

The shots of c have gaps for the same two names, so Student's t-test gives the chance that a new
image of c has so large a gap. A few shots say little about a variance, so theirs is mixed with that
within all classes, which counts as `pooling` further shots (after Smyth 2004).

If the chance is below DOUBT, the targets lose weight * log(DOUBT / chance), but c keeps at least
its zero-shot logit. Classifiers that were saved in formats 3 and 4 also have a veto: below a chance
of `risk`, c falls to that logit at once.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
import torch.nn.functional as F
from scipy.special import stdtr
from torch import Tensor

from vocabscale.methods.problem import sums
from vocabtool.gated.held_out import HeldOut, own
from vocabtool.scores import chunk_width

# These three were chosen on the suite's training images.
DOUBT = 0.2
POOLING = 2.0
WEIGHT = 0.5  # in standard deviations of the shots' leads


@dataclass(frozen=True, kw_only=True)
class Penalty:
    feature: Tensor  # (n, d): all the shots
    label: Tensor  # (n,)
    rows: Tensor  # the shots that the test uses, of which no two are near-copies
    text: Tensor  # (names, d): the zero-shot embeddings, targets first
    is_open: Tensor  # (names,)
    scale: float
    weight: float
    pooling: float = POOLING
    risk: float = 0.0

    def zero_shot(self, image: Tensor, targets: int) -> Tensor:
        """(images, targets): the targets' zero-shot logits for unit images."""
        return self.scale * image @ self.text[:targets].T

    def chances(self, image: Tensor, logits: Tensor) -> Tensor:
        """(images,): each unit image's chance, or NaN where zero-shot gives it no open name."""
        parts = image.split(chunk_width(len(self.text)))
        winner = torch.cat([(part @ self.text.T).argmax(1) for part in parts])
        return self.chance(image, logits.argmax(1), winner, self.is_open[winner])

    def size(self, chance: Tensor) -> Tensor:
        """The penalty for each chance, in logits. It is 0 where the chance is NaN."""
        doubt = (DOUBT / chance.clamp(min=1e-30)).log().nan_to_num().clamp(min=0)
        return (self.weight * doubt).masked_fill(chance < self.risk, torch.inf)

    def lowered(self, logits: Tensor, zero_shot: Tensor, chance: Tensor) -> Tensor:
        """Each row less its penalty, or less what leaves its best target at its zero-shot logit."""
        top, target = logits.max(1)
        room = (top - own(zero_shot, target)).clamp(min=0)
        return logits - room.minimum(self.size(chance))[:, None]

    def chance(
        self,
        image: Tensor,
        target: Tensor,
        rival: Tensor,
        asked: Tensor,
        shot: Tensor | None = None,
    ) -> Tensor:
        """(images,): the chance of each image's gap between its `rival` and its `target`.

        It is NaN where `asked` is false. Where an image is itself a shot, `shot` has its place in
        `rows`, so that it is left out of its own class.
        """
        chances = torch.full_like(image[:, 0], torch.nan)
        shot_image, shot_label = self._shots
        scatter, freedom = self._scatter
        asked = asked.nonzero()[:, 0]
        directions = self.text[rival[asked]] - self.text[target[asked]]  # (asked, d)
        all_squares = (directions @ scatter * directions).sum(1)
        for number in target[asked].unique().tolist():
            is_own = target[asked] == number
            rows = asked[is_own]
            direction = directions[is_own]
            shots = (shot_label == number).nonzero()[:, 0]
            gaps = direction @ shot_image[shots].T  # (rows, shots)
            rest = all_squares[is_own] - _squares(gaps)  # the other classes' sum of squares
            if shot is not None:
                gaps[shot[rows, None] == shots] = torch.nan
            gap = (direction * image[rows]).sum(1)
            chances[rows] = self._t_test(gap, gaps, rest.clamp(min=0), freedom - len(shots) + 1)
        return chances

    def on_shots(self, held: HeldOut, image: Tensor, kept: Tensor) -> HeldOut:
        """`held` with each shot's chance in both its parts. `kept` flags the shots in `rows`."""
        shot = (kept.cumsum(0) - 1).where(kept, -1)
        is_open = self.is_open[held.winner]
        logits = held.logits.where(held.known[:, None], held.plain)
        other = logits.scatter(1, held.label[:, None], -torch.inf).argmax(1)
        named = is_open | (held.winner == held.label)
        return replace(
            held,
            chance=self.chance(image, logits.argmax(1), held.winner, is_open, shot),
            chance_as_open=self.chance(image, other, held.winner, named),
        )

    @cached_property
    def _shots(self) -> tuple[Tensor, Tensor]:
        """The unit features and the labels of the shots that the test uses."""
        return F.normalize(self.feature[self.rows], dim=-1), self.label[self.rows]

    @cached_property
    def _scatter(self) -> tuple[Tensor, int]:
        """The scatter (d, d) of the shots about their class means, and its degrees of freedom."""
        image, label = self._shots
        count = label.bincount()
        means = sums(image, label, len(count)) / count[:, None]
        residual = image - means[label]
        return residual.T @ residual, len(image) - int(count.count_nonzero())

    def _t_test(self, gap: Tensor, gaps: Tensor, rest: Tensor, rest_freedom: int) -> Tensor:
        """The one-sided chance of each `gap`, given its row of `gaps`. NaN if those are too few."""
        n = gaps.isfinite().sum(1)
        squares = _squares(gaps)
        own_freedom = n - 1 + self.pooling
        all_freedom = n - 1 + rest_freedom
        variance = (squares + self.pooling * (squares + rest) / all_freedom) / own_freedom
        t = (gap - gaps.nanmean(1)) / (variance * (1 + 1 / n)).sqrt()
        freedom = own_freedom.minimum(all_freedom)
        return gap.new_tensor(stdtr(freedom.cpu().numpy(), -t.cpu().numpy()))


def weight_for(held: HeldOut) -> float:
    """The penalty's weight, which is in proportion to the spread of the shots' leads."""
    lead = held.lead[~held.misfiled]
    return WEIGHT * float((lead - lead.nanmean()).square().nanmean().sqrt().nan_to_num())


def _squares(gaps: Tensor) -> Tensor:
    """Each row's sum of squares about its mean."""
    return (gaps - gaps.nanmean(1, True)).square().nansum(1)
