"""GRPO (Algorithm 1 of the GTMA paper): move pseudo-words until their prompts match anchors.

    g = grad of cos(anchor, T(P(z)))              rho = cos(g, previous g), and 0 at first
    eta = eta_0 * sigmoid(beta * (rho - gamma))   z <- z + eta * (g - lam * (z - Proj(z)))

Proj is the nearest token embedding. The paper gives no beta or gamma. Anchors are batched, but each
has its own gradient and step size, so no result depends on the batch.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import trange

from vocabscale.backbones.text import Prompts
from vocabscale.errors import InputError
from vocabscale.methods.problem import sums


@dataclass(frozen=True)
class GRPO:
    """The settings of GTMA's search for a pseudo-word. One that is not given keeps GTMA's own.

    :param steps: The number of steps.
    :param eta: The largest step size. By default it is the one that was searched for the backbone.
        The paper has 0.01.
    :param lam: The weight of the pull towards the nearest real token; 0 removes it. By default it
        is the one that goes with the backbone's own step size. The paper has 0.1.
    :param beta: How steeply the step size depends on the cosine of two successive gradients.
    :param gamma: The cosine at which a step is half of `eta`.
    :param adaptive: If false, every step has the size `eta`.

    >>> vocabscale.gtma(pictured, vocabscale.GRPO(eta=0.01, lam=0.1)).step
    'given'
    """

    steps: int = 10
    eta: float | None = None
    lam: float | None = None
    beta: float = 5.0
    gamma: float = 0.0
    adaptive: bool = True

    def __post_init__(self) -> None:
        sizes = self.steps, self.eta or 0, self.lam or 0
        if not all(0 <= size < torch.inf for size in sizes):
            raise InputError(f"steps, eta and lam must be finite and not negative: {self}.")


PAPERS_GRPO = GRPO(eta=0.01, lam=0.1)


@dataclass(frozen=True)
class Trace:
    """The path of B pseudo-words of R token rows in all, over T steps."""

    words: Tensor  # (T + 1, R, w)
    similarity: Tensor  # (T + 1, B)
    eta: Tensor  # (T, B)
    text: Tensor  # (B, d), the unit embeddings of the final prompts


def grpo(prompts: Prompts, z: Tensor, anchor: Tensor, settings: GRPO) -> Trace:
    """Optimise `z`, which stands for the names' tokens in `prompts`, one prompt for each anchor."""
    assert settings.eta is not None and settings.lam is not None, "`gtma` fills these in."
    table, anchor = prompts.tower.table.weight.to(z.device), F.normalize(anchor, dim=-1)
    half_norms = table.square().sum(1) / 2
    owner = torch.repeat_interleave(torch.tensor(prompts.sizes, device=z.device))

    def dot(a: Tensor, b: Tensor) -> Tensor:  # (R, w) twice -> (B,)
        return sums((a * b).sum(1), owner, len(anchor))

    previous = torch.zeros_like(z)
    path = z.new_empty(settings.steps + 1, *z.shape)
    similarity = z.new_empty(settings.steps + 1, len(anchor))
    eta = z.new_full((settings.steps, len(anchor)), settings.eta)
    for t in trange(settings.steps, desc="GRPO", delay=3, leave=False):
        with torch.enable_grad():
            variable = z.detach().requires_grad_()
            score = (prompts.encode(variable) * anchor).sum(1)
            (g,) = torch.autograd.grad(score.sum(), variable)
        path[t], similarity[t] = z, score.detach()
        if settings.adaptive:
            norms = (dot(g, g).sqrt() * dot(previous, previous).sqrt()).clamp(min=1e-20)
            eta[t] *= torch.sigmoid(settings.beta * (dot(g, previous) / norms - settings.gamma))
        nearest = [(part @ table.T - half_norms).argmax(1) for part in z.split(1024)]
        z = z + eta[t, owner, None] * (g - settings.lam * (z - table[torch.cat(nearest)]))
        previous = g
    text = prompts.encode(z)
    path[-1], similarity[-1] = z, (text * anchor).sum(1)
    return Trace(path, similarity, eta, text)
