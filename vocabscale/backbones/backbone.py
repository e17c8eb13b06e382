"""The one interface to every backbone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from tqdm import tqdm

from vocabscale.backbones.text import TEMPLATE, Prompts, TextTower
from vocabscale.backbones.vision import ImageTower

SLICE = 2048  # names tokenised at a time


@dataclass(frozen=True, eq=False)
class Backbone:
    """A frozen image tower and text tower with a joint space, and the scale of their logits."""

    name: str
    device: torch.device
    scale: float
    vision: ImageTower
    make_text: Callable[[], TextTower]

    @cached_property
    def text(self) -> TextTower:
        """Made on first use: predicting with a saved classifier does not need it."""
        return self.make_text()

    @torch.no_grad()
    def encode_names(self, names: Sequence[str], template: str = TEMPLATE) -> Tensor:
        """Unit text embeddings of "a photo of a {name}.", one row a name."""
        names = [names] if isinstance(names, str) else list(names)
        first = Prompts(self.text, names[:SLICE] or ["cat"], template).encode()
        text = first.new_empty(len(names), first.shape[1])
        text[:SLICE] = first[: len(names)]
        for start in tqdm(range(SLICE, len(names), SLICE), "Encoding names", delay=2, leave=False):
            part = slice(start, start + SLICE)
            text[part] = Prompts(self.text, names[part], template).encode()
        return text
