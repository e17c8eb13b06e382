"""Gradient descent as all tuned methods share it. Parameters and losses are float32."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor
from tqdm import trange

from vocabscale.errors import InputError


@dataclass(frozen=True)
class Recipe:
    """How a method descends. A field that is not given keeps the method's own value.

    :param lr: The step size. By default it is the one that was searched for the backbone.
    :param epochs: The number of passes over the shots.
    :param optimiser: `adam` keeps `lr` constant. `sgd` is the recipe of CoOp's code, which the
        papers build on: momentum 0.9, weight decay 5e-4, a first epoch at 1e-5, then cosine decay.
    :param batch: The shots in one step; by default all of them.
    :param seed: For the order of smaller batches.

    >>> vocabscale.svft(problem, vocabscale.Recipe(epochs=21), direct=True).settings.lr
    0.0002
    """

    lr: float | None = None
    epochs: int = 20
    optimiser: Literal["adam", "sgd"] = "adam"
    batch: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.optimiser not in ("adam", "sgd"):
            raise InputError(f"Unknown optimiser {self.optimiser!r}. Choose adam or sgd.")
        if not 0 <= (self.lr or 0) < math.inf or min(self.epochs, self.batch or 0) < 0:
            raise InputError(f"lr, epochs and batch must be finite and not negative: {self}.")

    def rate(self, epoch: int) -> float:
        """The step size in an epoch. SGD's cosine starts at its top after the warm-up epoch."""
        assert self.lr is not None, "The method must fill in its own step size."
        if self.optimiser == "adam":
            return self.lr
        if epoch == 0:
            return 1e-5
        return self.lr * (1 + math.cos(math.pi * (epoch - 1) / self.epochs)) / 2


class Descent:
    """An optimiser, and the batches of shot numbers for each epoch."""

    def __init__(self, parameters: Iterable[Tensor], recipe: Recipe, shots: int) -> None:
        self.recipe, self.shots = recipe, shots
        self.optimiser: torch.optim.Optimizer = (
            torch.optim.Adam(parameters, fused=True)
            if recipe.optimiser == "adam"
            else torch.optim.SGD(parameters, momentum=0.9, weight_decay=5e-4)
        )
        self.parameters = self.optimiser.param_groups[0]["params"]
        self.total = self.parameters[0].new_zeros(())

    def add(self, parameters: Sequence[Tensor]) -> None:
        """Tune these too, from the next step on."""
        self.parameters.extend(parameters)
        if self.recipe.optimiser == "sgd" and self.optimiser.state:
            # If one parameter has no momentum yet, torch steps all of them one at a time.
            for new in parameters:
                self.optimiser.state[new]["momentum_buffer"] = torch.zeros_like(new)

    def epochs(self) -> Iterator[Sequence[Tensor]]:
        generator = seeded(self.recipe.seed)
        size = min(self.recipe.batch or self.shots, self.shots)
        for epoch in trange(self.recipe.epochs, desc="Tuning", delay=3, leave=False):
            self.optimiser.param_groups[0]["lr"] = self.recipe.rate(epoch)
            order = torch.randperm(self.shots, generator=generator, device="cpu")
            order = order.to(self.total.device, non_blocking=True)
            yield order.split(size)[: self.shots // size]  # without an incomplete last batch
        if not self.total.isfinite():  # only now, since a GPU must be waited for
            raise InputError("The loss is not finite. Try a lower lr.")

    def batches(self) -> Iterator[Tensor]:
        return (batch for batches in self.epochs() for batch in batches)

    def step(self, loss: Tensor, only: Sequence[Tensor] | None = None) -> None:
        """Descend on `loss`, with all the parameters or `only` with these."""
        self.optimiser.zero_grad()
        loss.backward(inputs=only)
        self.optimiser.step()
        self.total += loss.detach()


def learnable(values: Tensor) -> Tensor:
    return values.detach().float().clone().requires_grad_()


def seeded(seed: int) -> torch.Generator:
    """Random numbers are drawn on the CPU, so that a seed means the same on every device."""
    return torch.Generator("cpu").manual_seed(seed)
