"""What a method is given, and what it returns. No method sees a test image's label."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.backbones.templates import TEMPLATE, Templates, checked
from vocabscale.backbones.text import Prompts
from vocabscale.errors import InputError
from vocabscale.tensors import (
    Array,
    embeddings,
    indices,
    refuse_torch_data,
    tensor,
    without_autocast,
)

if TYPE_CHECKING:  # a problem from tensors needs no loader, cache or image library
    from vocabscale.backbones.backbone import Backbone
    from vocabscale.photo import Classes, Photo

USUAL_SCALE = 100.0  # CLIP's, for embeddings whose model is unknown

# Unnormalised image features to logits (images, names).
Scorer = Callable[[Any], Tensor]


def sums(rows: Tensor, label: Tensor, count: int) -> Tensor:
    """(count, d): the sum of the rows of each label. `index_add` is not repeatable on CUDA."""
    ordered, order = label.sort(stable=True)
    starts = torch.searchsorted(ordered, torch.arange(count, device=label.device))
    totals = F.embedding_bag(order, rows.reshape(len(rows), -1), starts, mode="sum")
    return totals.view(count, *rows.shape[1:])


@dataclass(frozen=True)
class Problem:
    """A vocabulary whose first `targets` names have labelled shots.

    `backbone` is None where the embeddings come from a file, and their model is not at hand.
    """

    backbone: Backbone | None
    names: Sequence[str]
    text: Tensor  # (C, d), unit zero-shot embeddings
    targets: int
    feature: Tensor  # (n, d), unnormalised
    label: Tensor  # (n,), below `targets`
    anchor: Tensor | None = None  # (n, d), purified
    photos: Sequence[Photo] = ()
    template: Templates = TEMPLATE
    scale: float = field(kw_only=True)  # of the logits
    # (n,): shots with one number are near-copies, and are held out together. None: all differ.
    burst: Tensor | None = field(default=None, kw_only=True)

    @classmethod
    def from_embeddings(
        cls, text: Array, image: Array, label: Array, *, scale: float = USUAL_SCALE
    ) -> Problem:
        """A problem from any model's embeddings, which need not be of unit length.

        :param text: (names, width). The first `label.max() + 1` rows are the targets, and the
            others are open names. The problem is on this tensor's device.
        :param image: (shots, width), the features of the labelled images.
        :param label: (shots,), each image's row of `text`. Every target needs a shot.
        :param scale: What the model multiplies cosines by, to give logits.
        :returns: A problem without a backbone, for the methods that need no tower.

        >>> import torch
        >>> text, label = torch.eye(6), torch.arange(12) % 3
        >>> image = text[label] + 0.9 * text[label + 3]  # each class is close to an open name
        >>> problem = vocabscale.Problem.from_embeddings(text, image, label)
        >>> problem.targets
        3
        """
        text = embeddings("text", text, "names")
        image = embeddings("image", image, "shots", width=text.shape[1]).to(text.device)
        label = indices("label", label, "shots", len(image), below=len(text)).to(text.device)
        counts = label.bincount()
        if not counts.all():
            raise InputError(
                f"`label` makes the first {len(counts)} rows of `text` the targets, but row "
                f"{int(counts.argmin())} has no shot. Put the names that have shots first."
            )
        if not 0 < scale < torch.inf:
            raise InputError(f"`scale` must be a positive number, not {scale}.")
        return cls(
            backbone=None,
            names=[str(row) for row in range(len(text))],
            text=F.normalize(text, dim=-1),
            targets=len(counts),
            feature=image,
            label=label,
            scale=float(scale),
        )

    @classmethod
    def from_photos(
        cls,
        backbone: Backbone | str,
        photos: Classes,
        open_names: Sequence[str] = (),
        template: Templates = TEMPLATE,
    ) -> Problem:
        """A problem from photos and names, which the backbone encodes.

        :param backbone: A loaded backbone, or its name.
        :param photos: Each target's name, and a list of its photos as paths or PIL images.
        :param open_names: The other names. One that repeats a target or a name is left out.
        :param template: The prompt, a list of them or a map, as for `encode_names`.
        :returns: A problem whose `names` are the targets and then the open names, as they stand in
            the prompts. A scorer's columns are in that order.

        >>> from pathlib import Path
        >>> shots = {name: sorted(Path("photos", name).iterdir()) for name in ("heron", "otter")}
        >>> pictured = vocabscale.Problem.from_photos(backbone, shots, ["stork", "Otter", "beaver"])
        >>> pictured.names
        ['heron', 'otter', 'stork', 'beaver']
        """
        from vocabscale.backbones import image, load, names
        from vocabscale.photo import listed

        refuse_torch_data(photos)
        if not (isinstance(photos, Mapping) and photos and all(isinstance(n, str) for n in photos)):
            raise InputError("`photos` must map each target's name to a list of its photos.")
        if isinstance(open_names, str | PathLike):
            raise InputError(f"`open_names` must be a list of names, not {open_names!r}.")
        by_class = [listed(own) for own in photos.values()]
        shots = [photo for own in by_class for photo in own]
        label = [number for number, own in enumerate(by_class) for _ in own]
        model = load.load_backbone(backbone)
        template = checked(template)
        others = names.open_names(model, list(photos), list(open_names), template)
        words = names.prompt_words(model, [*photos, *others])
        feature, anchor = image.image_features(model.vision, shots)
        return cls(
            backbone=model,
            names=words,
            text=model.encode_names(words, template),
            targets=len(photos),
            feature=feature.to(model.device),
            label=torch.tensor(label, device=model.device),
            anchor=None if anchor is None else anchor.to(model.device),
            photos=shots,
            template=template,
            scale=model.scale,
        )

    @cached_property
    def image(self) -> Tensor:
        return F.normalize(self.feature, dim=-1)

    @property
    def model(self) -> Backbone:
        """The backbone, for a method that runs one of its towers."""
        if self.backbone is None:
            raise InputError(
                "This method needs the text tower of the model that wrote the embeddings. Name "
                "that model as the backbone, or use a method that works on embeddings alone."
            )
        return self.backbone

    def prompts(self, rows: Sequence[int]) -> Prompts:
        """The tokenised prompts of the names with these numbers, for a method that tunes tokens."""
        if not isinstance(self.template, str):
            raise InputError(
                "This method tunes tokens inside one prompt, so it cannot take several templates. "
                "Give one, or use a method that works on embeddings, such as direct SVFT."
            )
        return Prompts(self.model.text, [self.names[i] for i in rows], self.template)

    def rivals(self, universe: bool) -> range:
        """The names in the training softmax: all of them, or the targets alone."""
        return range(len(self.names) if universe else self.targets)

    def keep(self, shots: Tensor) -> Problem:
        """The same problem with only the shots whose flag is set."""
        return replace(
            self,
            feature=self.feature[shots],
            label=self.label[shots],
            anchor=None if self.anchor is None else self.anchor[shots],
            burst=None if self.burst is None else self.burst[shots],
            photos=[p for p, kept in zip(self.photos, shots.tolist(), strict=False) if kept],
        )

    def class_sums(self, rows: Tensor) -> Tensor:
        """(targets, d): the sum of each class's rows."""
        return sums(rows, self.label, self.targets)

    def scorer(self, leading: Tensor) -> Linear:
        """Zero-shot, with new embeddings for the first names."""
        weights = self.text.clone()
        weights[: len(leading)] = leading.detach()
        return Linear(weights, self.scale)


@dataclass(frozen=True)
class Linear:
    """Eq. 1: the scaled cosine of an image with one unit vector a name."""

    weights: Tensor  # (C, d)
    scale: float

    @without_autocast()
    def __call__(self, feature: Array) -> Tensor:
        x = tensor("feature", feature, "images", "width", width=self.weights.shape[1])
        return self.scale * F.normalize(x.to(self.weights), dim=-1) @ self.weights.T
