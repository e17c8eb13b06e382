"""What stability costs: subtract a margin from the target scores, and let it vary.

Target names are the first `targets` columns. Any stability can be had at some margin, so a method
is better only if its whole curve is.
"""

import numpy as np
import torch
from torch import Tensor

from vocabscale.metrics.openness import Groups, gaps, scored_groups
from vocabscale.tensors import Array


def _above(values: Tensor, margins: Tensor) -> Tensor:
    """The percentage of `values` that exceed each margin."""
    at_most = torch.searchsorted(values.sort().values, margins, right=True)
    return 100 * (1 - at_most.double() / len(values))


def frontier(scores: Tensor, label: Tensor, targets: int) -> dict[str, Tensor]:
    """Accuracies among all names, and capture, at every margin at which one of them changes."""
    is_open = label >= targets
    lead = scores[:, :targets].amax(1) - scores[:, targets:].amax(1)
    right_closed = gaps(scores[~is_open, :targets], label[~is_open]) > 0
    right_open = gaps(scores[is_open, targets:], label[is_open] - targets) > 0
    edges = lead.unique()
    margins = torch.cat([edges[:1] - 1, (edges[1:] + edges[:-1]) / 2, edges[-1:] + 1])
    return {
        "margin": margins,
        "acc_universe": _above(lead[~is_open].where(right_closed, -torch.inf), margins),
        "acc_open": 100 - _above(lead[is_open].where(right_open, torch.inf), margins),
        "capture": _above(lead[is_open], margins),
    }


def curves(logits: Array, labels: Array, groups: Array, target: int = 0) -> dict[str, np.ndarray]:
    """The curves behind `openness`, ready to plot.

    :param logits: (images, names). A tie with the true name counts as wrong.
    :param labels: (images,), each image's true column.
    :param groups: (names,), each name's group.
    :param target: The target group. The others are open.
    :returns: NumPy arrays of percentages. `stability` and `extensibility` have one accuracy for
        each number of groups that have joined, from 0; the second leaves out groups without
        images. `frontier` has a row for each margin taken off the targets' logits, with two
        columns: the capture, and the stability once all groups have joined. It has no rows if
        there is no image of an open class.

    >>> found = vocabscale.curves([[3, 1, 2], [1, 2, 3], [0, 1, 2]], [0, 1, 2], [0, 0, 1])
    >>> found["stability"].tolist(), found["frontier"].tolist()
    ([100.0, 50.0], [[100.0, 100.0], [0.0, 50.0], [0.0, 0.0]])
    """
    scores, label, group, target = scored_groups(logits, labels, groups, target)
    found = Groups.of(scores, label, group)
    is_open = group != target
    points = torch.empty(0, 2)
    if is_open[label].any():
        order = is_open.argsort(stable=True)  # the targets first
        curve = frontier(scores[:, order].double(), order.argsort()[label], int((~is_open).sum()))
        points = torch.stack([curve["capture"], curve["acc_universe"]], 1)
    return {
        "stability": found.stability(target).cpu().numpy(),
        "extensibility": found.extensibility(target).cpu().numpy(),
        "frontier": points.cpu().numpy(),
    }
