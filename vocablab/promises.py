"""What a classifier says of its own cost, set beside what test images then show."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import torch
from scipy.stats import betabinom
from tqdm import tqdm

from vocablab.datasets import loaded
from vocablab.report import short
from vocablab.tasks import Task
from vocabscale.backbones.text import TEMPLATE
from vocabscale.classifier.lexicon import Lexicon
from vocabscale.data.features import prompt_words
from vocabscale.data.words import distinct, key
from vocabscale.methods.gated import gated
from vocabscale.methods.held_out import Method, folds
from vocabscale.methods.margin import (
    least_drop,
    margin_for_drop,
    margin_for_share,
    rank,
    with_margin,
)
from vocabscale.methods.probabilities import calibrated, lead_weight
from vocabscale.methods.problem import Problem
from vocabscale.methods.prototype import prototype
from vocabscale.methods.zero_shot import zero_shot
from vocabscale.metrics.openness import accuracy, percent
from vocabscale.wordnet import synsets

LEFT_OUT: dict[str, Method] = {"Gated": gated, "Prototype": prototype}


def operating_points(tasks: Sequence[Task], shares: Sequence[float], drop: float) -> pd.DataFrame:
    """Zero-shot, and the gated classifier at each share and at a bounded drop, on test images."""
    rows = []
    for number, task in enumerate(tqdm(tasks, "Fitting", leave=False, file=sys.__stderr__)):
        problem, (feature, label, *_) = task.load()
        m, fitted = problem.targets, with_margin(gated, problem, share=None)
        held, own, aims = fitted.held_out, label < m, {"none": fitted}
        shots = int(problem.label.bincount().max())
        for share in shares:
            aims[f"{share:g}%"] = replace(fitted, share=share, margin=margin_for_share(held, share))
        if drop >= least_drop(int(held.known.sum())):
            aims["drop"] = replace(fitted, margin=margin_for_drop(held, drop))
        for aim, scorer in aims.items():
            logits = (zero_shot(problem) if aim == "none" else scorer)(feature)
            weight = 1.0 if aim == "none" else lead_weight(held, scorer.margin)
            top = calibrated(logits, m, weight).softmax(1).topk(min(5, len(problem.names)))
            named, trade = logits.argmax(1), scorer.trade()
            right, captured = named == label, ~own & (named < m)
            flags = right[own], right[~own], right, captured[~own]
            ranks = (top.indices == label[:, None]).any(1)[~own], top.values[captured, 0] > 0.9
            estimate = trade.capture, trade.capture_low, trade.capture_high
            rows.append((number, shots, aim, *map(percent, flags + ranks), *estimate))
    figures = ["acc_universe", "acc_open", "all", "capture", "top5", "sure"]
    figures += ["estimate", "low", "high"]
    return pd.DataFrame(rows, columns=["task", "shots", "method", *figures]).round(2)


def labelled(table: pd.DataFrame, tasks: Sequence[Task]) -> pd.DataFrame:
    """A table of numbered tasks, with the columns that the rows of fits have."""
    about = [
        {"model": short(t.dataset.origin), "dataset": t.dataset.title, "target": t.title}
        | {"seed": t.seed, "vocabulary": sum(map(len, t.groups)), "tower": None}
        for t in tasks
    ]
    return table.join(pd.DataFrame(about), on="task")


def halves(task: Task, seed: int) -> tuple[Problem, Problem]:
    """The targets' shots and test images, pooled and then halved at random."""
    problem, tests = task.load()
    own = tests.label < problem.targets
    feature = torch.cat([problem.feature, tests.feature[own]])
    label = torch.cat([problem.label, tests.label[own]])
    pooled = replace(problem, feature=feature, label=label, anchor=None)
    is_test = folds(pooled, 2, seed) == 0
    return pooled.keep(~is_test), pooled.keep(is_test)


def measured_drops(
    tasks: Sequence[Task], drops: Sequence[float], confidence: float, splits: int
) -> pd.DataFrame:
    """Each method's drop under each promise that the shots allow, as a mean over random splits.

    `over` is the percentage of splits past the promise. `expected` is what that would be, with
    this many tests, if the theory were exact and every image with a low lead were lost.
    """
    rows, promises = [], [(drop, sure) for drop in drops for sure in (None, confidence)]
    for number, seed in ((n, seed) for n in range(len(tasks)) for seed in range(splits)):
        shots, tests = halves(tasks[number], tasks[number].seed + seed)
        m, count = shots.targets, len(tests.label)
        for name, method in LEFT_OUT.items():
            fitted = with_margin(method, shots, share=None)
            scores, n = fitted(tests.feature), int(fitted.held_out.known.sum())
            for drop, sure in (p for p in promises if p[0] >= least_drop(n, p[1])):
                margin = margin_for_drop(fitted.held_out, drop, sure)
                logits = replace(fitted, margin=margin)(tests.feature)
                lost = accuracy(scores[:, :m], tests.label) - accuracy(logits, tests.label)
                k = rank(n, drop, sure)
                chance = 100 * betabinom.sf(int(drop * count / 100), count, k, n + 1 - k)
                over = 100.0 * (lost > drop + 1e-4)
                rows.append((number, name, drop, bool(sure), n // m, lost, over, chance))
    keys = ["task", "method", "promised", "confident"]
    table = pd.DataFrame(rows, columns=[*keys, "shots", "measured", "over", "expected"])
    return table.groupby(keys, as_index=False).mean().round(2).astype({"shots": int})


def synonym_counts(backbone: str, count: int) -> pd.DataFrame:
    """The finder of synonyms on an even spread of ImageNet-1k's odd-numbered synsets."""
    odd, model = synsets("imagenet-1k")[1::2], loaded(backbone, None)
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
