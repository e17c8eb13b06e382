"""A reader's own methods beside the book's, from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from vocablab.data import suite
from vocablab.data.datasets import adopt
from vocablab.fitting.fits import as_table, fit
from vocablab.fitting.methods import named
from vocablab.notebooks import refuse_unknown
from vocablab.parameters import Shared, read
from vocabscale.backbones.backbone import Backbone
from vocabscale.errors import InputError, refuse_torch_data
from vocabscale.photo import StrPath
from vocabscale.tensors import with_gradients
from vocabtool.gated.held_out import Method


@with_gradients()
def compare(
    methods: Mapping[str, Method],
    dataset: StrPath | Sequence[StrPath] | None = None,
    rivals: Sequence[str] = ("Zero-shot", "SVFT"),
    backbone: str | Backbone | None = None,
    **parameters: Any,
) -> pd.DataFrame:
    """Measure your methods beside the book's, on the same sets of targets, shots and test images.

    :param methods: A name for each of your methods, and its function from a problem to a scorer.
    :param dataset: One of the book's datasets, a folder or an embeddings file, or a list of these.
        By default it is the book's whole suite.
    :param rivals: The book's methods, by their names there. A stored fit is not computed again.
    :param backbone: As for `load_backbone`. By default it is CLIP ViT-B/16, or a file's own.
    :param parameters: Any that the notebooks share, as `groups`, `targets`, `shots` or `seeds`.
    :returns: A data frame with one row for each task and method. Its columns include `dataset`,
        `target`, `method`, `acc_c`, `acc_s`, `acc_e`, `capture`, `acc_new` and `harmonic`.

    >>> import vocablab
    >>> def unchanged(problem):
    ...     return problem.scorer(problem.text[: problem.targets])
    >>> rows = vocablab.compare({"Mine": unchanged}, dataset="eurosat", rivals=["Zero-shot"])
    >>> rows.method.tolist()
    ['Zero-shot', 'Mine', 'Zero-shot', 'Mine']
    """
    refuse_torch_data(dataset)
    refuse_unknown("parameter", parameters, Shared.model_fields)
    if not isinstance(methods, Mapping) or not all(map(callable, methods.values())):
        raise InputError("`methods` must map each name to a function from a problem to a scorer.")
    chosen = named(*([rivals] if isinstance(rivals, str) else rivals))
    if taken := methods.keys() & chosen.keys():
        raise InputError(f"{min(taken)} is also the name of a rival. Give your method another.")
    name = adopt(backbone) if isinstance(backbone, Backbone) else backbone
    given = read({"dataset": dataset, "backbone": name} | parameters)
    pixels = any(rival.startswith("MaPLe") for rival in chosen)
    tasks = [replace(task, pixels=pixels) for task in suite.main(given)]
    return as_table(fit(given, tasks, chosen | dict(methods)))
