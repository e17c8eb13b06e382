"""Running methods on tasks. A result is a data frame with one row for each task and method."""

import time
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from tqdm import tqdm

from vocabscale.lab.methods import Fit
from vocabscale.lab.tasks import Task
from vocabscale.methods.problem import Scorer
from vocabscale.methods.select import select_names
from vocabscale.metrics.frontier import frontier, summarise
from vocabscale.metrics.openness import Blocks, accuracy, openness


def _score(name: str, scorer: Scorer, feature: Tensor, photos: Sequence[object]) -> Tensor:
    return scorer(photos if name.startswith("MaPLe") else feature).detach()


def compare(tasks: Sequence[Task], methods: Mapping[str, Fit]) -> pd.DataFrame:
    """Fit each method to each task, and measure its scores in every way."""
    rows = []
    for task, (name, fit) in tqdm(list(product(tasks, methods.items())), "Comparing", leave=False):
        start = time.perf_counter()
        scorer = fit(task)
        seconds = time.perf_counter() - start
        scores = _score(name, scorer, task.feature, task.photos)
        row = {"dataset": task.dataset, "target": task.title, "method": name, "seconds": seconds}
        row |= openness(scores, task.label, task.group) | task.seen_unseen(scores)
        row |= summarise(frontier(scores, task.label, task.problem.targets))
        rows.append(row | {"task": task, "scorer": scorer, "scores": scores})
    return pd.DataFrame(rows)


def gain(results: pd.DataFrame, better: str, worse: str | list[str], metric: str) -> np.ndarray:
    """For each target, one method's figure less another's, or less that of the best on average."""
    wide = results.pivot(index=["dataset", "target"], columns="method", values=metric)
    rival = wide[worse].mean().idxmax() if isinstance(worse, list) else worse
    return (wide[better] - wide[rival]).to_numpy()


def curves(results: pd.DataFrame, sequences: int | None = None) -> pd.DataFrame:
    """Stability and extensibility against vocabulary size: exact, or along sampled orders."""
    parts = []
    for row in results.to_dict("records"):
        task = row["task"]
        blocks = Blocks.of(row["scores"], task.label, task.group)
        m, others = task.problem.targets, int(task.group.max())
        for kind, exact in (("Stability", blocks.stability), ("Extensibility", blocks.extensibility)):
            extend = kind == "Extensibility"
            paths = blocks.sampled(0, sequences, task.seed, extend) if sequences else exact(0)[None]
            size = np.linspace(m, len(task.group), others + 1)[: paths.shape[1]].round()
            labels = {key: row[key] for key in ("dataset", "target", "method")} | {"curve": kind}
            for number, path in enumerate(paths.tolist()):
                parts.append(pd.DataFrame(labels | {"order": number, "names": size, "accuracy": path}))
    return pd.concat(parts, ignore_index=True)


def frontiers(results: pd.DataFrame, points: int = 101) -> pd.DataFrame:
    """The best open-class accuracy, and the least capture, at each level of target accuracy."""
    parts, levels = [], torch.linspace(0, 100, points, dtype=torch.float64)
    for row in results.to_dict("records"):
        task = row["task"]
        curve = {k: v.cpu() for k, v in frontier(row["scores"], task.label, task.problem.targets).items()}
        reaches = curve["acc_universe"] >= levels[:, None]
        columns = {
            "acc_universe": levels,
            "acc_open": curve["acc_open"].where(reaches, 0).amax(1),
            "capture": curve["capture"].where(reaches, 100).amin(1),
        }
        parts.append(pd.DataFrame({key: row[key] for key in ("dataset", "target", "method")} | columns))
    return pd.concat(parts, ignore_index=True)


def with_adversaries(results: pd.DataFrame, against: str = "SVFT") -> pd.DataFrame:
    """Add the accuracy among V + S*, where S* is each class's greedy choice from its shots.

    `adversarial` takes the S* chosen against the method `against`, and `adversarial_own` the one
    chosen against the row's own method.
    """
    rows, chosen = results.to_dict("records"), {}
    for row in rows:
        problem = row["task"].problem
        m, scores = problem.targets, _score(row["method"], row["scorer"], problem.feature, problem.photos)
        shots, k = (scores[problem.label == y] for y in range(m)), min(m - 1, len(problem.names) - m)
        names = torch.cat([m + select_names(s[:, :m], s[:, m:], k) for s in shots]).unique()
        chosen[row["dataset"], row["target"], row["method"]] = [*range(m), *names.tolist()]

    def among(row: dict, method: str) -> float:
        mine = row["task"].label < row["task"].problem.targets
        columns = chosen[row["dataset"], row["target"], method]
        return accuracy(row["scores"][mine][:, columns], row["task"].label[mine])

    return results.assign(
        adversarial=[among(row, against) for row in rows],
        adversarial_own=[among(row, row["method"]) for row in rows],
    )
