"""Zero-shot scores a chunk of names at a time, and the figures of all groups together."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.metrics.openness import Groups

CHUNK = 2**24  # scores held at a time


def chunk_width(rows: int) -> int:
    """How many columns of scores to hold at a time, for this many rows."""
    return max(1, CHUNK // max(rows, 512))  # a chunk of names is itself some 512 numbers wide


def cosines(image: Tensor, text: Tensor) -> Iterator[Tensor]:
    """The columns of the (images, names) cosine matrix, a chunk at a time."""
    image = F.normalize(image, dim=-1)
    for part in text.split(chunk_width(len(image))):
        yield image @ F.normalize(part.to(image.device), dim=-1).T


def true_cosine(image: Tensor, text: Tensor, label: Tensor) -> Tensor:
    """Each image's cosine with its true name, less rounding error, so that a twin name ties."""
    own = text[label.to(text.device)].to(image.device)
    return F.cosine_similarity(image, own, eps=1e-30) - 5e-7


def every_target(groups: Groups) -> dict[str, float]:
    """Acc-C, Acc-E and both Acc-S of one fixed model, with each group in turn the target.

    An image that k groups beat survives with a mean chance of 1 / (k + 1), so no curve is needed.
    """
    share = 100 * groups.right * groups.weight / groups.weight.sum()
    closed = share.sum()
    size = groups.beaten.shape[1]
    eq3 = (share / (_row_counts(groups.beaten) + 1)).sum()
    with_images, _ = groups.with_images()
    return {
        "acc_c": float(closed),
        "acc_e": float((share / (_row_counts(with_images.beaten) + 1)).sum()),
        "acc_s": float((size * eq3 - closed) / (size - 1) if size > 1 else closed),
        "acc_s_eq3": float(eq3),
    }


def _row_counts(flags: Tensor) -> Tensor:
    """`flags.sum(1)`, without a copy of all of it as int64."""
    return sum((p.sum(1) for p in flags.split(4096, 1)), flags.new_zeros((), dtype=torch.long))
