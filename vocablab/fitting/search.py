"""Choosing one setting of a method, on a grid that is widened until the best value is inside."""

import inspect
import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from vocablab.data.datasets import loaded
from vocablab.data.tasks import Task
from vocablab.fitting.fits import model_title, tables
from vocablab.fitting.recipes import Tuned, by_name, configured
from vocablab.parameters import Given
from vocabscale.methods.gtma import PULL
from vocabscale.methods.settings import settings_file
from vocabtool.files.writing import replacing

LADDER = [float(f"{digit}e{power}") for power in range(-7, 8) for digit in (1, 3)]
MOST_TRIALS = 12


@dataclass(frozen=True)
class Search:
    """`setting` runs from `low` to `high`. `fixed` holds the others, and `options` the variant."""

    function: Callable[..., Any]
    setting: str
    low: float
    high: float
    fixed: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, method: Tuned, low: float, high: float, epochs: int | None, fixed: dict | None
    ) -> "Search":
        """The search of a method's one setting, which is its step size if it takes steps."""
        takes = inspect.signature(method.function).parameters
        if "recipe" in takes:
            fixed = (fixed or {"epochs": 20}) | ({"epochs": epochs} if epochs else {})
            return cls(method.function, "lr", low, high, fixed, method.options)
        setting = "eta" if "settings" in takes else "c" if "c" in takes else "scale"
        return cls(method.function, setting, low, high, {}, method.options)

    def values(self, value: float) -> dict[str, Any]:
        """GTMA's regulariser keeps the paper's pull in each step, or it would undo a larger one."""
        pull = {"lam": round(PULL / value, 9)} if self.setting == "eta" else {}
        return self.fixed | {self.setting: value} | pull

    def at(self, value: float) -> partial:
        return configured(self.function, self.values(value), **self.options)


def widened(scores: pd.Series) -> list[float]:
    """The grid, with a further neighbour if one of its ends is alone the best."""
    grid, best = list(scores.index), scores.index[scores == scores.max()]
    if len(best) != 1 or not 1 < len(grid) < MOST_TRIALS:
        return grid
    place = LADDER.index(best[0])
    return sorted({*grid, *LADDER[max(place - 1, 0) : place + 2]})


def search(
    given: Given,
    tasks: Sequence[Task],
    searches: Mapping[str, Search],
    metrics: Sequence[str] = ("acc_c", "acc_s", "acc_e"),
    widen: bool = True,
) -> pd.DataFrame:
    """The trials of each search, on each model and kind of task. A score is the mean of `metrics`.

    With the parameter `results`, the chosen values are written to that folder.
    """
    parts = defaultdict(list)
    for task in tasks:
        parts[task.dataset.origin, task.kind].append(task)
    grids = {
        (part, name): [value for value in LADDER if one.low <= value <= one.high]
        for part in parts
        for name, one in searches.items()
    }
    scores: dict[Any, pd.Series] = {}
    while grids:
        asked = [(parts[p], {v: searches[n].at(v) for v in grid}) for (p, n), grid in grids.items()]
        for which, rows in zip(grids, tables(given, *asked), strict=True):
            scores[which] = rows.groupby("method")[list(metrics)].mean().mean(axis=1).round(6)
        wider = {which: widened(scores[which]) for which in grids if widen}
        grids = {which: grid for which, grid in wider.items() if grid != grids[which]}
    trials = []
    for ((backbone, kind), name), found in scores.items():
        if found.isna().all():  # it needs a tower that is not at hand
            continue
        best = found[::-1].idxmax()  # the larger of two that tie
        if given.results and backbone:
            _save(given.results, backbone, kind, searches[name], best)
        about = (model_title(backbone), kind, name)
        trials += [(*about, value, score, value == best) for value, score in found.items()]
    return pd.DataFrame(trials, columns=["model", "kind", "method", "value", "score", "chosen"])


def _save(folder: Path, backbone: str, kind: str, one: Search, value: float) -> None:
    """The backbone's settings file in `folder`, or else the published one, with this choice."""
    file = settings_file(backbone, folder)
    earlier = file if file.exists() else settings_file(backbone)
    entries = json.loads(earlier.read_bytes()) if earlier.exists() else []
    about = {"suite": kind, "function": one.function.__name__, "options": by_name(one.options)}
    entries.append(about | {"chosen": one.values(value)})
    latest = {(e["suite"], e["function"], str(e["options"])): e for e in entries}
    with replacing(file) as temporary:
        lines = ",\n".join(json.dumps(latest[name]) for name in sorted(latest))
        temporary.write_text(f"[\n{lines}\n]\n")


def token_length(backbone: str) -> pd.DataFrame:
    """The mean length of a model's token embeddings, as a table that can be stored."""
    return pd.DataFrame({"length": [loaded(backbone, None).text.token_length]})
