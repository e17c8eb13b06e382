"""The gated classifier: one score decides whether an image is a target, and another which one.

For an image's cosines t with the targets' names and its likenesses v to their shots
(`likeness.py`, and `levelled`), and the backbone's logit scale s:

    gate  = s (max t + beta max v - offset)
    which = a (t - bias) + b v
    target logits = gate + which - max which

Open names keep their zero-shot logits, so an image is a target if its gate beats all of them.
The four weights are chosen on shots that were left out, with no image of an open class.

With one shot a class none can be left out. The gate then follows the one-photo rule: an image gains
by being more like a shot than the other classes' shots are. Further shots move the gate, and the
margin, away from that rule only as far as their number warrants (`trusted_part`).
"""

import math
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.methods.problem import Problem
from vocabtool.gated.copies import pooled
from vocabtool.gated.held_out import HeldOut, best, others, own, trusted_part, usable_shots
from vocabtool.gated.likeness import likeness
from vocabtool.gated.probabilities import mixing_weights

BETAS = (0, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)
USUAL = 10.0  # the weight of the shots' score where they cannot tell, as with one shot a class
MOST_SCORES = 2**21  # shots times targets; beyond that, an even spread of shots sets a and b


@dataclass(frozen=True)
class Gated:
    weights: Tensor  # (C, d): the names' zero-shot embeddings, targets first
    scale: float
    whitening: Tensor  # (d, d)
    means: Tensor  # (targets, d), whitened and levelled
    bias: Tensor  # (targets,)
    mix: Tensor  # (4,): a, b, beta, offset
    held_out: HeldOut | None = None  # None in one that was saved

    def __call__(self, feature: Tensor) -> Tensor:
        image = F.normalize(feature, dim=-1)
        m = len(self.means)
        cosines = image @ self.weights.T
        like = F.normalize(image @ self.whitening, dim=-1) @ self.means.T
        targets = target_logits(cosines[:, :m], like, self.bias, self.mix, self.scale)
        return torch.cat([targets, self.scale * cosines[:, m:]], dim=1)


def target_logits(text: Tensor, like: Tensor, bias: Tensor, mix: Tensor, scale: float) -> Tensor:
    a, b, beta, offset = mix
    gate = scale * (text.amax(1, True) + beta * like.amax(1, True) - offset)
    which = a * (text - bias) + b * like
    return gate + (which - which.amax(1, True))


def gated(problem: Problem) -> Gated:
    """Fit the gated classifier. With no margin, open names take no more than under zero-shot."""
    shots = pooled(problem)
    m = shots.targets
    scale = shots.scale
    label = shots.label
    whitening, means, like = likeness(shots)
    held = HeldOut.untuned(shots)
    text = held.plain / scale
    bias, left_out_bias = name_bias(shots, text)
    a, b, _ = score_weights(shots, text - left_out_bias, like)
    like_others = levelled(others(like, label))
    trust = float(trusted_part(label.new_tensor(len(label) - m)))
    beta = offset = 0.0  # with one target or no open name, there is nothing to set them by
    if 1 < m < len(shots.names):
        beta = b / a
        offset = beta * float(like_others.amax(1).mean())
        if trust:
            rows = usable_shots(label)
            nearest = held.plain_open[rows] / scale
            best_beta, best_offset = gate_weights(text[rows], like[rows], nearest, label[rows])
            beta += trust * (best_beta - beta)
            offset += trust * (best_offset - offset)
    mix = text.new_tensor([a, b, beta, offset])
    logits = target_logits(text, levelled(like), left_out_bias, mix, scale)
    as_open = scale * (best(others(text, label)) + beta * best(like_others) - offset)
    return Gated(
        weights=shots.text,
        scale=scale,
        whitening=whitening,
        means=levelled(means.T).T.contiguous(),
        bias=bias,
        mix=mix,
        held_out=replace(held.tuned(logits, as_open[:, None]), margin_trust=trust),
    )


def score_weights(problem: Problem, text: Tensor, left_out: Tensor) -> tuple[float, float, float]:
    """a, b and the loss for the logits a * text + b * left_out, both (shots, targets).

    `text` is each shot's score from the names, and `left_out` its score from the other shots.
    """
    label = problem.label
    usable = usable_shots(problem.label)
    scores = torch.stack([text, left_out], dim=2)
    if not usable.any():  # the shots can tell only how good the names are
        (a,), loss = mixing_weights(scores[:, :, :1], label, (problem.scale,))
        return a, USUAL, loss
    rows = usable.nonzero()[:, 0]
    rows = rows[:: math.ceil(len(rows) * problem.targets / MOST_SCORES)]
    (a, b), loss = mixing_weights(scores[rows], label[rows], (problem.scale, USUAL))
    return a, b, loss


def levelled(scores: Tensor) -> Tensor:
    """The scores less half of each row's mean, which changes no choice among the targets.

    Against open names, an image that is like all targets alike is some evidence of a target, but
    less than one that is like a single target. On the design data, half beat both none and all.
    """
    return scores - scores.mean(1, keepdim=True) / 2


def name_bias(problem: Problem, text: Tensor) -> tuple[Tensor, Tensor]:
    """Each name's mean cosine with the shots, (targets,), and the same without each shot.

    Some names are near every image, and would win too often. Classes count equally in the mean,
    which is shrunk by n / (n + 2) for n shots a class.
    """
    count = problem.label.bincount()[:, None]
    shrink = 1 / (1 + 2 * (1 / count).mean())
    by_class = problem.class_sums(text) / count
    change = (by_class[problem.label] - text) / (count[problem.label] - 1).clamp(min=1)
    return shrink * by_class.mean(0), shrink * (by_class.mean(0) + change / problem.targets)


def gate_weights(text: Tensor, like: Tensor, nearest: Tensor, label: Tensor) -> tuple[float, float]:
    """Beta and the offset, from the gate's lead over the best open name.

    Each shot plays two parts: an image of a target, and an image of an open class, for which its
    own class keeps its name and loses its shots. Beta is the one that puts the two sets of leads
    the most standard deviations apart. The offset is the more lenient of two: that at which both
    sets err equally often, and that at which the first errs as often as under zero-shot.
    """
    lead = text.amax(1) - nearest
    lead_if_open = others(text, label).amax(1) - own(text, label).maximum(nearest)
    betas = text.new_tensor(BETAS)[:, None]
    inside = lead + betas * levelled(like).amax(1)  # (betas, shots)
    outside = lead_if_open + betas * levelled(others(like, label)).amax(1)
    apart = (inside - outside).mean(1) / (spread(inside) + spread(outside))
    chosen = int(apart.argmax())
    deviations = apart[chosen].maximum(lead.mean() / spread(lead))
    return BETAS[chosen], float(inside[chosen].mean() - deviations * spread(inside[chosen]))


def spread(leads: Tensor) -> Tensor:
    return leads.std(-1) + 1e-4  # shots may be copies of each other
