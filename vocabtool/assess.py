"""The accuracy of an embeddings file's names, or of a saved classifier."""

from collections import Counter
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from vocabscale.backbones.device import choose_device
from vocabscale.errors import InputError, log
from vocabscale.metrics.openness import Groups, percent
from vocabscale.metrics.threats import Threats
from vocabscale.photo import StrPath
from vocabscale.tensors import without_autocast
from vocabscale.words import distinct
from vocabtool.classifier.images import Source
from vocabtool.classifier.lexicon import Aliases, owners, read_aliases
from vocabtool.classifier.model import Classifier
from vocabtool.classifier.trial import Trial, without_aliases
from vocabtool.files.embeddings import Embeddings
from vocabtool.gated.copies import is_first
from vocabtool.scores import cosines, every_target, true_cosine


def _scores(
    data: Embeddings, aliases: Aliases | None, device: str | None
) -> tuple[Any, Tensor, Tensor, Tensor]:
    """Chunks of scores, the true scores, labels and groups. Without groups, group 0 has images."""
    chosen = choose_device(device)
    pairs = read_aliases(aliases, {})
    image, label = (torch.from_numpy(x).to(chosen) for x in (data.image, data.label))
    text = torch.from_numpy(data.text)  # moved a chunk at a time
    owner = owners(data.names, pairs).to(chosen)
    label = owner[label]
    if data.group is None:
        group = label.new_ones(len(text)).index_fill(0, label, 0)[owner]
    else:
        group = torch.from_numpy(data.group).to(chosen)[owner].unique(return_inverse=True)[1]
    chunks = cosines(image, text)
    true = true_cosine(image, text, label)
    if not pairs:
        return chunks, true, label, group
    if missing := distinct(pairs, data.names):
        log.warning("The alias %r is not in the embeddings file, so cannot score.", missing[0])
    for alias in (owner != torch.arange(len(text), device=chosen)).nonzero()[:, 0]:
        rows = label == owner[alias]
        true[rows] = true[rows].maximum(true_cosine(image[rows], text, alias[None]))
    return without_aliases(chunks, label, owner), true, label, group


def _classifier(file: Classifier | StrPath, aliases: Aliases | None, device: str | None) -> Any:
    """The classifier that this is or holds; None for an embeddings file."""
    if isinstance(file, Classifier):
        return file.with_aliases(aliases)
    return Classifier.load(file, device=device, aliases=aliases) if Path(file).is_dir() else None


def threats_of(
    file: Classifier | StrPath, aliases: Aliases | None = None, device: str | None = None
) -> tuple[Threats, list[str], bool]:
    """What the open names do to an embeddings file's images, or to a classifier's held-out shots.

    It also returns all the names, and whether the file's groups are each the target in turn.
    """
    if classifier := _classifier(file, aliases, device):
        trial = Trial.of(classifier, None)
        return trial.threats(is_first(trial.images.burst)), classifier.names, False
    data = Embeddings.load(str(file))
    return Threats.of_chunks(*_scores(data, aliases, device)), data.names, data.group is not None


@without_autocast()
def evaluate(
    file: Classifier | StrPath,
    images: Source | None = None,
    *,
    aliases: Aliases | None = None,
    device: str | None = None,
) -> dict[str, Any]:
    """Measure a classifier on labelled images, or the zero-shot classifier of an embeddings file.

    :param file: A classifier or the folder that it is saved in; or an embeddings file.
    :param images: For a classifier: a folder with one folder of images per class, a mapping from
        names to images, or an embeddings file. Of a split one, the test images are used.
    :param aliases: Names that count as another: a mapping, or a CSV file of `alias,name`.
    :param device: `cpu`, `cuda`, `cuda:1` ...; by default CUDA when there is one.
    :returns: Percentages. `acc_c` is the accuracy among the targets, and `acc_universe` that
        among all names. A classifier's result also has `acc_open` and `capture`, which are about
        the images of other classes and None if there are none, and the other keys of the
        command's JSON. An embeddings file's targets are the names that have images. If it has
        `group`, each group is the target in turn, and the result also has `acc_e` and `acc_s`.

    >>> result = vocabscale.evaluate(classifier, "more_photos")
    >>> result["acc_c"], [row["name"] for row in result["classes"]]
    (100.0, ['heron', 'otter', 'robin'])
    """
    if classifier := _classifier(file, aliases, device):
        if images is None:
            raise InputError("Evaluating a classifier takes labelled images: a folder or an .npz.")
        return _evaluated(Trial.of(classifier, images))
    if images is not None:
        raise InputError(f"{file} is not a folder with a saved classifier.")
    data = Embeddings.load(str(file))
    groups = Groups.of_chunks(*_scores(data, aliases, device))
    right = ~groups.beaten.any(1)
    if data.group is None:
        return {"acc_c": percent(groups.right), "acc_universe": percent(right)}
    by_group = 100 * float(groups.weight[right].sum() / groups.weight.sum())
    return every_target(groups) | {"acc_universe": percent(right), "acc_universe_groups": by_group}


def _evaluated(trial: Trial) -> dict[str, Any]:
    """The result of `evaluate` for a classifier."""
    right = trial.answer == trial.label
    classifier = trial.classifier
    classes = trial.by_class(acc_c=trial.closed, acc_universe=right)
    given = Counter(classifier.names[column] for column in trial.answer.tolist())
    for row in classes:
        count = given[row["name"]]
        row["precision"] = row["acc_universe"] * row["images"] / count if count else None
    return trial.figures() | {
        "images": int(trial.own.sum()),
        "open_images": int((~trial.own).sum()),
        "names": len(classifier.names),
        "classes": classes,
        "uncovered": trial.uncovered(),
        "confusions": trial.confusions(),
        "costliest": trial.costliest(trial.lost),
    }
