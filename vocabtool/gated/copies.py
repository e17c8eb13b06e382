"""Near-copies, found by their features: a burst of frames, or one photo cropped or saved again.

A shot that is held out while its near-copy stays in the fit is recognised for the wrong reason. So
the images of a burst get one number, and count as one shot. None of them is discarded.
"""

from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.methods.problem import Problem, sums

# Distances are 1 - cosine. On SigLIP, crops a few pixels apart lie within 0.05, and so does the
# nearest photo for a tenth of distinct ones. So a burst must also stand apart from its class.
NEAR = 0.06
APART = 2.25
WHOLE_CLASS = 0.045  # a class this narrow is a single burst, if it is far from the other classes
BLOCK = 500  # test images that are compared at a time; a burst's frames are neighbours in a folder


def repeated_shots(shots: Tensor, shot_label: Tensor, tests: Tensor, test_label: Tensor) -> Tensor:
    """(tests,): the row of a shot that each test image nearly repeats, or -1.

    A class that is narrow among its shots may be narrow in use too, so that alone repeats nothing.
    """
    repeated = torch.full_like(test_label, -1)
    for rows in test_label.argsort(stable=True).split(BLOCK):
        own = torch.isin(shot_label, test_label[rows]).nonzero()[:, 0]
        label = torch.cat([shot_label[own], test_label[rows]]).unique(return_inverse=True)[1]
        first = bursts(torch.cat([shots[own], tests[rows]]), label, whole=1e-3)
        for test in (first[len(own) :] < len(own)).nonzero()[:, 0]:
            burst = own[first[: len(own)] == first[len(own) + test]]
            nearest = F.cosine_similarity(shots[burst], tests[rows[test]]).argmax()
            repeated[rows[test]] = burst[nearest]
    return repeated


def bursts(
    feature: Tensor, label: Tensor, whole: float = WHOLE_CLASS, block: int | None = None
) -> Tensor:
    """(n,): for each image, the row of the first image of its burst, which may be its own.

    A burst never spans two classes. Labels count from 0. The time is quadratic in the size of a
    class, unless its images are compared only within each `block` of so many neighbours.
    """
    image = F.normalize(feature, dim=-1)
    first = torch.arange(len(label), device=label.device)
    classes = label.argsort(stable=True).split(label.bincount().tolist())
    means = F.normalize(sums(image, label, len(classes)))
    nearest = (means @ means.T).fill_diagonal_(-1).amax(1).tolist()
    for members, cosine in zip(classes, nearest, strict=True):
        beyond = min(whole * APART, (1 - cosine) / 2)
        for rows in members.split(block or len(label)):
            if len(rows) > 1:
                group = _clusters(1 - image[rows] @ image[rows].T, beyond)
                first[rows] = rows[first_rows(rows.new_tensor(group))]
    return first


def _clusters(distance: Tensor, beyond: float) -> np.ndarray:
    """A number for each image, shared within each largest cluster that is narrow and apart.

    Clusters merge by their mean distance. `beyond` stands for the merge above the last.
    """
    from scipy.cluster.hierarchy import linkage  # slow to import
    from scipy.spatial.distance import squareform

    count = len(distance)
    merges = linkage(squareform(distance.clamp(min=0).cpu().numpy(), checks=False), "average")
    group = np.arange(2 * count - 1)
    above = np.full(2 * count - 1, beyond)
    for node in reversed(range(count, 2 * count - 1)):
        parts = merges[node - count, :2].astype(int)
        width = merges[node - count, 2]
        above[parts] = width
        if group[node] != node or width < min(NEAR, above[node] / APART):
            group[parts] = group[node]
    return group[:count]


def exact_copies(feature: Tensor, label: Tensor) -> Tensor:
    """Flags each image whose class and feature are those of an earlier one."""
    rows = torch.cat([label[:, None].to(feature), feature], dim=1)
    return ~is_first(rows.unique(dim=0, return_inverse=True)[1])


def first_rows(group: Tensor) -> Tensor:
    """For each row, the first row that has the same number."""
    order = group.argsort(stable=True)
    return order[torch.searchsorted(group[order], group)]


def is_first(group: Tensor) -> Tensor:
    return first_rows(group) == torch.arange(len(group), device=group.device)


def numbered(burst: Tensor) -> Tensor:
    """Each image's burst, numbered from 0 in the order in which they first appear."""
    return first_rows(burst).unique(return_inverse=True)[1]


def burst_of(problem: Problem) -> Tensor:
    if problem.burst is None:
        return torch.arange(len(problem.label), device=problem.label.device)
    return numbered(problem.burst)


def pooled(problem: Problem) -> Problem:
    """The problem with one shot for each burst: the mean of its images."""
    burst = burst_of(problem)
    first = is_first(burst)
    if first.all():
        return problem
    totals = sums(problem.image, burst, int(first.sum()))
    return replace(problem.keep(first), feature=totals, burst=None)
