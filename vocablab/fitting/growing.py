"""A reader's classifier as its list of names grows, measured through the commands' own calls."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

import vocabscale
from vocablab.data.datasets import Dataset, loaded
from vocablab.data.tasks import Task
from vocabscale.backbones.names import prompt_words
from vocabscale.backbones.templates import TEMPLATE
from vocabscale.words import distinct, key, synsets
from vocabtool.classifier.lexicon import Lexicon
from vocabtool.files.embeddings import Embeddings


def _files(task: Task) -> tuple[Embeddings, Embeddings, list[Embeddings]]:
    """What `encode` would write: the shots, the tests, and two batches of names without images."""
    problem, tests = task.load()

    def file(columns: np.ndarray, image: Tensor, label: Tensor) -> Embeddings:
        text, names = problem.text[columns].cpu().numpy(), [problem.names[c] for c in columns]
        place = np.searchsorted(columns, label.cpu().numpy())
        return Embeddings(image.cpu().numpy(), place, text, names, scale=problem.scale)

    classes = tests.label.unique().cpu().numpy()
    later = np.setdiff1d(range(len(problem.names)), classes)
    batches = [part for part in np.split(later, [len(later) // 10]) if len(part)]
    return (
        file(classes, problem.feature, problem.label),
        file(classes, tests.feature, tests.label),
        [file(part, tests.feature[:0], tests.label[:0]) for part in batches],
    )


def follow(tasks: Sequence[Task], max_drop: float | None) -> pd.DataFrame:
    """Three classifiers' figures after each batch, and each batch's cost as `check` has it."""
    rows: list[dict[str, Any]] = []
    for task in tasks:
        shots, tests, batches = _files(task)
        tuned = vocabscale.tune(shots, max_drop=max_drop)
        ways = {"Zero-shot": vocabscale.tune(shots, method="zero-shot")}
        ways |= {"Left alone": tuned, "Updated": tuned}
        for batch in [None, *batches]:
            costs = {}
            if batch:
                before = ways["Updated"]
                costs["checked"] = vocabscale.check(before, batch)["drop"]
                costs["tested"] = vocabscale.check(before, batch, images=tests)["drop"]
                ways = {way: classifier.with_names(batch) for way, classifier in ways.items()}
                ways["Updated"] = vocabscale.update(before, vocabulary=batch)
            for way, classifier in ways.items():
                found = vocabscale.evaluate(classifier, tests)
                row = {col: found[col] for col in ("names", "acc_universe", "acc_open", "capture")}
                rows.append(row | {"method": way} | (costs if way == "Updated" else {}))
    return pd.DataFrame(rows)


def rejections(tasks: Sequence[Task], strangers: Dataset) -> pd.DataFrame:
    """The percentage of each kind of image that `--reject 5` gives no name, for two lists."""
    rows = []
    for task in tasks:
        shots, tests, batches = _files(task)
        own = tests.label < task.targets
        kinds = {"Own classes": tests.image[own], "Open classes": tests.image[~own]}
        kinds["Strangers"] = strangers.embeddings.image
        for classifier in (vocabscale.tune(shots), vocabscale.tune(shots, batches[-1])):
            row: dict[str, Any] = {"Names": len(classifier.names)}
            for kind, image in kinds.items():
                results = classifier.predict(image, reject=5)
                row[kind] = 100 * np.mean([result["name"] is None for result in results])
            rows.append(row)
    return pd.DataFrame(rows).groupby("Names", as_index=False).mean()


def synonym_counts(backbone: str, count: int) -> pd.DataFrame:
    """The finder of synonyms on an even spread of ImageNet-1k's odd-numbered synsets."""
    odd, model = synsets("imagenet")[1::2], loaded(backbone, None)
    sets = odd[:: max(1, len(odd) // count)][:count]
    heads = distinct(names[0] for names in sets)
    words = heads + distinct((name for names in sets for name in names), heads)
    text = model.encode_names(prompt_words(model, words))
    pairs = Lexicon(template=TEMPLATE, open=words, text=text).synonyms(range(len(heads)))
    found = {frozenset(key(words[column]) for column in pair) for pair in pairs}
    true = {frozenset(map(key, (names[0], name))) for names in sets for name in names[1:]}
    true = {pair for pair in true if len(pair) == 2}
    counts = len(words), len(found), len(true), len(found & true)
    return pd.DataFrame([counts], columns=["names", "flagged", "true", "hits"])
