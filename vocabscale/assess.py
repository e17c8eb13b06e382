"""What an embeddings file says of its vocabulary: the metrics, and a forecast."""

from typing import Any

import torch
from torch import Tensor

from vocabscale.backbones.device import choose_device
from vocabscale.data.embeddings import Embeddings
from vocabscale.files import InputError, StrPath
from vocabscale.metrics.forecast import Threats
from vocabscale.metrics.openness import Blocks, cosines, percent, true_cosine


def _scores(data: Embeddings, device: str | None) -> tuple[Any, Tensor, Tensor, Tensor]:
    """Chunks of scores, the true scores, labels and blocks. Without groups, block 0 has images."""
    chosen = choose_device(device)
    image, label = (torch.from_numpy(x).to(chosen) for x in (data.image, data.label))
    text = torch.from_numpy(data.text)  # moved a chunk at a time
    if data.group is None:
        group = label.new_ones(len(text)).index_fill(0, label, 0)
    else:
        group = torch.from_numpy(data.group).to(chosen).unique(return_inverse=True)[1]
    return cosines(image, text), true_cosine(image, text, label), label, group


def evaluate(file: StrPath, *, device: str | None = None) -> dict[str, float]:
    """The zero-shot accuracies of an embeddings file, in percent.

    With `group`, each group that has images is in turn the target, and the result holds `acc_c`,
    `acc_e`, `acc_s` (Ren et al.'s) and `acc_s_eq3`, exact over all orders of the other groups.
    Without, the names that have images are the target: `acc_c` is the accuracy among them. Both
    give `acc_universe`, the accuracy of all images among all names.
    """
    data = Embeddings.load(file)
    blocks = Blocks.of_chunks(*_scores(data, device))
    figures = {"acc_c": percent(blocks.right)} if data.group is None else blocks.every_target()
    return figures | {"acc_universe": percent(~blocks.beaten.any(1))}


def forecast(
    file: StrPath, size: int, *, seed: int = 0, device: str | None = None
) -> dict[str, Any]:
    """Accuracy among the targets plus `size` open names like those of an embeddings file.

    Targets are as for `evaluate`. Returns `accuracy`, with a 90% interval from `low` to `high`;
    `exact`, which is true unless `size` exceeds `open_names`, the number at hand; and `costliest`,
    the names that take the most accuracy, and the classes they take it from.
    """
    if not 0 <= size <= 10**12:
        raise InputError(f"The size must be between 0 and 10^12 names, not {size}.")
    if seed < 0:
        raise InputError(f"The seed must not be negative: {seed}.")
    data = Embeddings.load(file)
    threats = Threats.of_chunks(*_scores(data, device))
    accuracy, low, high = threats.forecast(size, seed)
    return {
        "accuracy": accuracy,
        "low": low,
        "high": high,
        "exact": size <= threats.size,
        "open_names": threats.size,
        "costliest": threats.costliest(data.names),
    }
