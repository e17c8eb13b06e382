"""Stability and extensibility (Eq. 3 and 4 of the scaling-law paper, after Ren et al. 2023).

The vocabulary is M groups of names. The target group comes first and the others join in random
order. If k other groups hold a name that beats an image's true name, the image survives t of
them with probability C(M-1-k, t) / C(M-1, t). So one score matrix gives every curve exactly.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.errors import InputError
from vocabscale.tensors import Array, indices, tensor


def rivals(scores: Iterable[Tensor], label: Tensor, true: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """Each chunk's columns, and where a wrong name ties or beats `true`."""
    start = 0
    for part in scores:
        columns = slice(start, start + part.shape[1])
        start = columns.stop
        own = label[:, None] == torch.arange(columns.start, columns.stop, device=label.device)
        yield columns, ~(part < true[:, None]) & ~own


def survival(beaten_by: Tensor, others: int) -> Tensor:
    """(len(beaten_by), others + 1): C(others - k, t) / C(others, t) for each k and t = 0..others.

    That is the chance that t random rivals of `others` include none of the k that beat an image.
    It stays the same when k and t change places.
    """
    left = torch.arange(others, 0, -1, dtype=torch.float64, device=beaten_by.device)
    steps = (1 - beaten_by[:, None] / left).clamp(min=0).cumprod(1)
    return F.pad(steps, (1, 0), value=1.0)


def survivors(beaten_by: Tensor, others: int) -> Tensor:
    """How many of these images are expected to survive t = 0..others rivals."""
    k, count = beaten_by.unique(return_counts=True)
    return survival(k, others).mul(count[:, None]).sum(0)


@dataclass(frozen=True)
class Groups:
    """All that the metrics need to know of the scores."""

    beaten: Tensor  # (N, M): does this group hold a wrong name that scores at least the true one?
    own: Tensor  # (N,): the group of each image's true name

    @classmethod
    def of(cls, scores: Tensor, label: Tensor, group: Tensor) -> "Groups":
        """From scores (N, C), true columns (N,) and each column's group (C,), counted from 0."""
        return cls.of_chunks([scores], scores.gather(1, label[:, None])[:, 0], label, group)

    @classmethod
    def of_chunks(
        cls, scores: Iterable[Tensor], true: Tensor, label: Tensor, group: Tensor
    ) -> "Groups":
        beaten = label.new_zeros(len(label), int(group.max()) + 1, dtype=torch.bool)
        for columns, beats in rivals(scores, label, true):
            groups, place = group[columns].unique(return_inverse=True)
            counts = beats.new_zeros(len(label), len(groups), dtype=torch.float32)
            counts.index_add_(1, place, beats.float())
            beaten[:, groups] |= counts > 0
        return cls(beaten, group[label])

    @property
    def right(self) -> Tensor:
        """(N,): is the image right within its own group?"""
        return ~self.beaten.gather(1, self.own[:, None])[:, 0]

    @property
    def weight(self) -> Tensor:
        """(N,): sums to 1 over each group's images."""
        return 1 / self.own.bincount()[self.own].double()

    def with_images(self) -> tuple["Groups", Tensor]:
        """Only the groups that have images, which extensibility needs, and their old numbers."""
        kept, own = self.own.unique(return_inverse=True)
        return Groups(self.beaten[:, kept], own), kept

    def stability(self, target: int) -> Tensor:
        """Accuracy on the target's images with 0..M-1 other groups, over all orders."""
        mine = self.own == target
        k = self.beaten[mine & self.right].sum(1)
        return 100 * survivors(k, self.beaten.shape[1] - 1) / mine.sum()

    def extensibility(self, target: int) -> Tensor:
        """Accuracy on the images of all groups present, each group weighted equally."""
        groups, kept = self.with_images()
        target, others = kept.tolist().index(target), len(kept) - 1
        alive = groups.right & ~groups.beaten[:, target]
        stable = groups.stability(target)
        opened = torch.zeros_like(stable)  # o_t: an open group's accuracy, with t - 1 more of them
        for group in set(range(len(kept))) - {target}:
            mine = groups.own == group
            k = groups.beaten[mine & alive].sum(1)
            opened[1:] += 100 * survivors(k, others - 1) / mine.sum() / others
        t = torch.arange(len(kept), device=stable.device)
        return (stable + t * opened) / (t + 1)


def openness(logits: Array, labels: Array, groups: Array, target: int = 0) -> dict[str, float]:
    """Measure one group of names as the others join it, exactly, over all their orders.

    :param logits: (images, names). A tie with the true name counts as wrong.
    :param labels: (images,), each image's true column.
    :param groups: (names,), each name's group.
    :param target: The target group. The others are open.
    :returns: Percentages. `acc_c` is the accuracy of the target's images among its own names, and
        `acc_s` its mean as groups join (`acc_s_eq3` counts the step before the first, too). `acc_e`
        is the mean when the groups bring their images, and leaves out groups that have none.
        `delta_s` and `delta_e` are those less `acc_c`. `acc_universe` and `acc_open` are the
        accuracies of target and of open-class images among all names. `capture` is the share of
        open-class images given a target name. `acc_new` is their accuracy among the open names
        alone, and `harmonic` its harmonic mean with `acc_c`: the field's base-to-new figures. The
        last four are NaN if there is no image of an open class.

    >>> logits = [[3, 1, 2], [1, 2, 3], [0, 1, 2]]
    >>> figures = vocabscale.openness(logits, labels=[0, 1, 2], groups=[0, 0, 1])
    >>> figures["acc_c"], figures["acc_s"], figures["acc_e"], figures["capture"]
    (100.0, 50.0, 87.5, 0.0)
    """
    scores, label, group, target = scored_groups(logits, labels, groups, target)
    found = Groups.of(scores, label, group)
    stable, is_open = found.stability(target), found.own != target
    closed = float(stable[0])
    acc_s = float(stable[1:].mean()) if len(stable) > 1 else closed
    acc_e = float(found.extensibility(target).mean())
    beaten = found.beaten[is_open]  # (open-class images, groups)
    new = percent(beaten.sum(1) == beaten[:, target])  # no group but the target beats them
    return {
        "acc_c": closed,
        "acc_s": acc_s,
        "acc_s_eq3": float(stable.mean()),
        "acc_e": acc_e,
        "delta_s": acc_s - closed,
        "delta_e": acc_e - closed,
        "acc_universe": float(stable[-1]),
        "acc_open": percent(~beaten.any(1)),
        "capture": percent(group[scores[is_open].argmax(1)] == target),
        "acc_new": new,
        "harmonic": 2 * closed * new / (closed + new or 1),
    }


def scored_groups(
    logits: Array, labels: Array, groups: Array, target: int
) -> tuple[Tensor, Tensor, Tensor, int]:
    """A caller's arguments as checked tensors, with the groups numbered from 0 without a gap."""
    scores = tensor("logits", logits, "images", "names").detach()
    images, names = scores.shape
    label = indices("labels", labels, "images", images, below=names).to(scores.device)
    group = indices("groups", groups, "names", names).to(scores.device)
    if not (group[label] == target).any():
        raise InputError(f"No image in `labels` is of the target group, {target}.")
    numbers, group = group.unique(return_inverse=True)
    return scores, label, group, numbers.tolist().index(target)


def percent(flags: Tensor) -> float:
    return 100 * float(flags.double().mean())


def gaps(scores: Tensor, label: Tensor) -> Tensor:
    """The true score less the best wrong one; an image is right if this is positive."""
    true = scores.gather(1, label[:, None])[:, 0]
    return true - scores.scatter(1, label[:, None], -torch.inf).amax(1)


def accuracy(scores: Tensor, label: Tensor) -> float:
    return percent(gaps(scores, label) > 0)
