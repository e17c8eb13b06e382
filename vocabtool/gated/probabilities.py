"""Probabilities over all names, with weights that are chosen on held-out shots."""

import numpy as np
import torch
from torch import Tensor

from vocabtool.gated.held_out import HeldOut


def mixing_weights(
    scores: Tensor, label: Tensor, usual: tuple[float, ...]
) -> tuple[list[float], float]:
    """Positive weights w for the logits `scores @ w`, and the loss that they reach.

    `scores` is (shots, targets, kinds of score). The loss is the summed cross-entropy plus
    u - log u, for u = w / usual. That keeps w near `usual` where the shots are few,
    and finite where they are all right. The loss is convex in w, so the start does not matter.
    """
    from scipy.optimize import minimize  # slow to import, and a saved classifier never needs it

    true = scores[torch.arange(len(label), device=label.device), label].double().sum(0)
    kinds = scores.flatten(0, 1).T.contiguous().double()
    sizes = true.new_tensor(usual)

    def loss_and_gradient(logarithm: np.ndarray) -> tuple[float, np.ndarray]:
        u = true.new_tensor(logarithm).exp()
        logits = ((u * sizes) @ kinds).view(scores.shape[:2])
        top = logits.amax(1, True)
        total = logits.sub_(top).clamp_(min=-100).exp_().sum(1, True)
        expected = kinds @ logits.div_(total).flatten()
        loss = (top + total.log()).sum() - true @ (u * sizes) + (u - u.log()).sum()
        return float(loss), (u * sizes * (expected - true) + u - 1).cpu().numpy()

    start = np.zeros(len(usual))
    bounds = [(-10, 10)] * len(usual)
    best = minimize(loss_and_gradient, start, jac=True, bounds=bounds, tol=1e-12)
    return (np.exp(best.x) * usual).tolist(), float(best.fun)


def lead_weight(held: HeldOut, margin: float) -> float:
    """The log-odds of a target for each unit of lead, from the shots in both of their parts."""
    leads = torch.cat([held.lead_as_open, held.lead]) - margin
    is_target = torch.arange(len(leads), device=leads.device) >= len(held.label)
    known = leads.isfinite()
    scores = torch.stack([torch.zeros_like(leads), leads], 1)[known, :, None]
    return mixing_weights(scores, is_target[known].long(), (1.0,))[0][0]


def calibrated(logits: Tensor, targets: int, weight: float) -> Tensor:
    """The logits with the targets' lead, where it is positive, multiplied by `weight`.

    The best name stays the best. A lead that the shots have inflated shrinks, so that a look-alike
    among the open names gets its share of the probability, and its place in the ranking.
    """
    if logits.shape[1] == targets or not targets:
        return logits
    own = logits[:, :targets]
    rest = logits[:, targets:]
    lead = own.amax(1, True) - rest.amax(1, True)
    return torch.cat([own + (weight - 1) * lead.clamp(min=0), rest], 1)
