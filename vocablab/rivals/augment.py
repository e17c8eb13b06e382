"""The augmentation of CoOp, CoCoOp and MaPLe: a shot is cropped and flipped anew at each use.

New crops need the image tower in every step, so the book's other fits tune on fixed features.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.transforms import InterpolationMode, RandomHorizontalFlip, RandomResizedCrop

from vocabscale.backbones.image import pixels
from vocabscale.methods.problem import Problem, Scorer
from vocabscale.photo import read_image
from vocabtool.gated.held_out import Method

CROP = RandomResizedCrop(224, (0.08, 1), interpolation=InterpolationMode.BICUBIC)
FLIP = RandomHorizontalFlip()


@dataclass(frozen=True)
class Fresh:
    """Stands in for a list or a tensor, and makes an item anew whenever it is asked for."""

    make: Callable[[Any], Any]

    def __getitem__(self, index: Any) -> Any:
        return self.make(index)


class Reencoded(Problem):
    """A problem whose shots go through the image tower whenever a batch of them is taken."""

    @property
    def image(self) -> Any:
        return Fresh(self._encode)

    def _encode(self, batch: Tensor) -> Tensor:
        photos, vision = [self.photos[i] for i in batch.tolist()], self.model.vision
        return F.normalize(vision(pixels(vision, photos))[0], dim=-1)


def augmented(problem: Problem, method: Method, generator: torch.Generator) -> Scorer:
    """Fit a method that takes its shots in batches, with new crops in every batch."""
    photos: Any = Fresh(lambda i: FLIP(CROP(read_image(problem.photos[i]))))
    with torch.random.fork_rng([]):  # torchvision draws from the global generator
        torch.set_rng_state(generator.get_state())
        return method(Reencoded(**vars(replace(problem, photos=photos))))
