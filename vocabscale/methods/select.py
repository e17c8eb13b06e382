"""Choosing the open names that hurt a class most (Eq. 10 of the scaling-law paper).

For class y, with Z_i the softmax denominator of shot i over the target names,

    F(S) = mean_i [log(Z_i + sum_{j in S} exp(s_ij)) - s_iy] + lam / K * sum_{j in S} (cos_yj + 1).

The paper writes the last term as a mean over S, which is neither modular nor monotone; its proof
needs this sum. F is monotone and submodular, so the greedy choice reaches 1 - 1/e of the best.
Gains are float64: at a logit scale of 100 they can be below the smallest float32.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from vocabscale.errors import InputError
from vocabscale.tensors import Array, tensor, without_autocast

LOGITS = 2**25  # (classes, shots, names) logits held at a time
CACHED = 2**17  # of those, how many a CPU turns into gains at a time, to stay in its cache


@dataclass(frozen=True)
class Objective:
    """F(S) - F({}) for m classes at once."""

    base: Tensor  # (m, shots), log Z
    logits: Tensor  # (m, shots, n), of the open names
    weight: Tensor  # (m, shots): 1 / the class's shots, and 0 at padding
    bonus: Tensor  # (m, n), the orthogonality term of each name

    @property
    def room(self) -> int:
        return CACHED if self.base.is_cpu else LOGITS

    def only(self, names: Tensor) -> "Objective":
        """The objective over the columns `names` (m, k) of each class."""
        logits = self.logits.take_along_dim(names[:, None], dim=2)
        return replace(self, logits=logits, bonus=self.bonus.gather(1, names))


Selector = Callable[[Objective, int], Tensor]


def greedy(objective: Objective, k: int) -> Tensor:
    """(m, k): each class's names, in the order chosen.

    Among many names, the loop runs on a pool of likely ones. If a name outside it might have won a
    step, the pool grows and the loop runs again, so the choice is exactly that among all names.
    """
    if k * objective.logits.numel() <= 4 * objective.room:  # cheaper than checking a pool
        return _steps(objective, k)[0]
    below = objective.base.float()
    below = below.nextafter(below - torch.inf)
    ratio = (objective.logits - below[..., None]).float().clamp_(min=-50).exp_()
    # By Jensen's inequality, this is at least the first gain.
    first = (objective.weight[:, None].float() @ ratio)[:, 0].log1p() + objective.bonus
    wanted, size = torch.zeros_like(first, dtype=torch.bool), min(16 * k, first.shape[1])
    while True:
        # Sorted, so that a tie takes the first name.
        pool = first.masked_fill(wanted, torch.inf).topk(size).indices.sort().values
        chosen, bases, gains = _steps(objective.only(pool), k)
        wanted = _might_win(objective, ratio, first, bases, gains).scatter(1, pool, True)
        needed = int(wanted.sum(1).max())
        if needed == size:
            return pool.gather(1, chosen)
        size = needed


def _steps(objective: Objective, k: int) -> tuple[Tensor, Tensor, Tensor]:
    """The plain greedy loop: each step's name (m, k), its base (m, k, shots), and its gain."""
    logits, weight = objective.logits.double(), objective.weight[:, None]
    base, bonus = objective.base[..., None], objective.bonus[:, None].to(logits, copy=True)
    chosen, bases, gains = [], [], []
    for _ in range(k):
        gain, best = bonus.baddbmm(weight, F.softplus(logits - base, 1, 40)).max(2, keepdim=True)
        chosen.append(best)
        bases.append(base)
        gains.append(gain)
        base = torch.logaddexp(base, logits.gather(2, best.expand_as(base)))
        bonus.scatter_(2, best, -torch.inf)  # taken
    return torch.cat(chosen, 2)[:, 0], torch.cat(bases, 2).mT, torch.cat(gains, 1)


def _might_win(
    objective: Objective, ratio: Tensor, first: Tensor, bases: Tensor, gains: Tensor
) -> Tensor:
    """(m, n): at some step, a name's gain might reach the winner's.

    A gain is at most the first one, and log(1 + x) <= x bounds it at all steps in one product.
    `ratio` is exp(logit) / Z. Bounds need only err upwards, so they are clamped, and in float32.
    """
    shrink = objective.weight[:, None] * (objective.base[:, None] - bases).exp()  # (m, k, shots)
    shrink, bar, safe = shrink.float().clamp(min=1e-15), gains.float() * 0.999, []
    width = objective.room // (len(first) * max(bases.shape[1:])) + 1
    for part in (slice(start, start + width) for start in range(0, first.shape[1], width)):
        linear = (shrink @ ratio[..., part]).add_(objective.bonus[:, None, part])
        safe.append(linear.minimum(first[:, None, part]).sub_(bar).amax(1) < 0)
    return ~torch.cat(safe, dim=1)


class Shots:
    """The shots' logits for every name, by class. They are kept while they fit, since a step of
    SVFT moves few of the names. `text` has the targets first, and is changed in place."""

    def __init__(
        self, image: Tensor, label: Tensor, text: Tensor, targets: int, scale: float
    ) -> None:
        rows = label.argsort(stable=True).split(label.bincount(minlength=targets).tolist())
        self.rows = pad_sequence(list(rows), True, padding_value=-1)  # (targets, most shots)
        self.image, self.text = scale * image, text
        fits = self.rows.numel() * len(text) <= LOGITS
        self.kept = self.image[self.rows] @ text.T if fits else None

    def move(self, names: Tensor, text: Tensor) -> None:
        self.text[names] = text
        if self.kept is not None:
            self.kept[..., names] = self.image[self.rows] @ text.T

    def objectives(self, k: int, lam: float = 0.0, shared: bool = False) -> Iterator[Objective]:
        """The classes' objectives over the open names, for as many classes at a time as fit.

        With `shared`, one set serves all classes, as in Eq. 10, and not one each (Algorithm 1).
        """
        rows, m = self.rows, len(self.rows)
        own, others = self.text[:m], self.text[m:]
        weight = (rows >= 0).double() / (rows >= 0).sum(1, keepdim=True).clamp(min=1)
        if shared:
            rows, weight, own = rows.view(1, -1), weight.view(1, -1) / m, own.mean(0)[None]
        step = max(1, LOGITS // (rows.shape[1] * len(self.text)))
        for part in (slice(start, start + step) for start in range(0, len(rows), step)):
            logits = self.image[rows[part]] @ self.text.T if self.kept is None else self.kept
            base, logits = logits.view(*rows[part].shape, -1).tensor_split([m], dim=2)
            bonus = lam / k * (own[part] @ others.T + 1) if lam else torch.zeros_like(logits[:, 0])
            yield Objective(base.double().logsumexp(2), logits, weight[part], bonus)

    def hard_names(
        self, k: int, lam: float = 0.0, selector: Selector = greedy, shared: bool = False
    ) -> Tensor:
        """(targets, k): the columns among the open names that `selector` picks for each class."""
        chosen = [selector(objective, k) for objective in self.objectives(k, lam, shared)]
        return torch.cat(chosen).expand(len(self.rows), -1)


@without_autocast()
def select_names(target_logits: Array, open_logits: Array, k: int) -> Tensor:
    """Choose the open names that most raise one class's loss, greedily, with lambda = 0.

    :param target_logits: A tensor or NumPy array of shape (shots, targets).
    :param open_logits: The same, of shape (shots, open names).
    :param k: How many names to choose.
    :returns: A tensor of `k` column indices of `open_logits`, in the order chosen.

    >>> import numpy as np
    >>> vocabscale.select_names(np.array([[5.0, 1.0]]), np.array([[0.0, 4.0, 2.0]]), 2).tolist()
    [1, 2]
    """
    target = tensor("target_logits", target_logits, "shots", "targets").detach()
    others = tensor("open_logits", open_logits, "shots", "names", shots=len(target)).detach()
    if not target.numel():
        raise InputError("`target_logits` is empty.")
    if not 0 <= k <= others.shape[1]:
        raise InputError(f"k is {k}, but there are {others.shape[1]} open names to choose from.")
    base = target.double().logsumexp(1)[None]
    if not (base.isfinite().all() and (others < torch.inf).all()):
        raise InputError("The logits hold infinity.")
    if k == 0:
        return others.new_zeros(0, dtype=torch.long)
    weight, bonus = torch.full_like(base, 1 / len(target)), base.new_zeros(1, others.shape[1])
    return greedy(Objective(base, others[None], weight, bonus), k)[0]
