"""What the Gaussian discriminant and Tip-Adapter share: zero-shot, plus a score from the shots."""

from collections.abc import Callable
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from vocabscale.methods.problem import Linear, Problem
from vocabtool.gated.gated import levelled, score_weights
from vocabtool.gated.held_out import HeldOut, others


@dataclass(frozen=True)
class WithBonus:
    """Zero-shot, plus alpha times a score from the shots for each target."""

    zero_shot: Linear
    bonus: Callable[[Tensor], Tensor]  # from unit images to (images, targets)
    alpha: float
    held_out: HeldOut
    loss: float

    def __call__(self, feature: Tensor) -> Tensor:
        scores, bonus = self.zero_shot(feature), self.bonus(F.normalize(feature, dim=-1))
        scores[:, : bonus.shape[1]] += self.alpha * levelled(bonus)
        return scores


def with_bonus(shots: Problem, bonus: Callable[[Tensor], Tensor], left_out: Tensor) -> WithBonus:
    """Alpha is chosen as the gated classifier chooses its weights, so that rivals are equal."""
    text = shots.image @ shots.text[: shots.targets].T
    a, b, loss = score_weights(shots, text, left_out)
    alpha, plain = shots.scale * b / a, shots.scale * text
    logits = plain + alpha * levelled(left_out)
    as_open = others(plain, shots.label) + alpha * levelled(others(left_out, shots.label))
    return WithBonus(
        zero_shot=Linear(shots.text, shots.scale),
        bonus=bonus,
        alpha=alpha,
        held_out=HeldOut.untuned(shots).tuned(logits, as_open),
        loss=loss,
    )
