"""Choosing one setting of a method, on a ladder that is widened until the best value is inside."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from vocabscale.files import replacing
from vocabscale.lab.run import Run
from vocabscale.lab.tasks import Task
from vocabscale.settings import configured, settings_file

LADDER = [float(f"{digit}e{power}") for power in range(-7, 6) for digit in (1, 3)]
MOST_TRIALS = 12


@dataclass(frozen=True)
class Search:
    """`setting` starts at `start`. `fixed` holds the other settings, and `options` the variant."""

    function: Callable[..., Any]
    setting: str
    start: float
    fixed: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    tied: Callable[[float], dict[str, Any]] = lambda _: {}  # settings that follow from it
    reach: int = 1  # the first grid has this many values on each side of `start`

    def values(self, value: float) -> dict[str, Any]:
        return self.fixed | {self.setting: value} | self.tied(value)


def climb(
    score: Callable[[list[float]], list[float]], start: float, reach: int = 1
) -> dict[float, float]:
    """Each tried value's score. An end of the grid that alone is best gets a further neighbour."""
    middle = LADDER.index(start)
    trials: dict[int, float] = {}
    new = sorted(range(middle - reach, middle + reach + 1), key=lambda i: abs(i - middle))
    while new and len(trials) < MOST_TRIALS:
        trials.update(zip(new, score([LADDER[i] for i in new]), strict=True))
        best = max(trials, key=lambda i: trials[i])  # of equals, the first that was tried
        new = [i for i in (best - 1, best + 1) if i not in trials and 0 <= i < len(LADDER)]
    return {LADDER[i]: value for i, value in trials.items()}


def search(
    run: Run, tasks: Sequence[Task], searches: dict[str, Search], metrics: Sequence[str]
) -> pd.DataFrame:
    """The trials of each search. A score is the mean of `metrics` over the tasks."""

    def trials(name: str) -> pd.DataFrame:
        one = searches[name]

        def score(values: list[float]) -> list[float]:
            methods = {
                str(v): configured(one.function, one.values(v), **one.options) for v in values
            }
            results = run.fit(tasks, methods, own=False)
            means = results.groupby("method")[list(metrics)].mean().mean(axis=1)
            return [round(means[label], 6) for label in methods]

        scores = pd.Series(climb(score, one.start, one.reach))
        frame = pd.DataFrame({"method": name, "value": scores.index, "score": scores.to_numpy()})
        return frame.assign(chosen=frame.value == scores.idxmax()).sort_values("value")

    with ThreadPoolExecutor(run.given.workers) as side_by_side:  # to keep the workers busy
        each = side_by_side.map if run.given.workers > 1 else map
        return pd.concat(each(trials, searches), ignore_index=True)


def save_chosen(
    folder: Path, backbone: str, suite: str, searches: dict[str, Search], trials: pd.DataFrame
) -> None:
    """Put the chosen values into the backbone's settings file, in place of earlier ones."""
    file, new = settings_file(backbone, folder), []
    for name, value in trials[trials.chosen].set_index("method").value.items():
        one = searches[name]
        about = {"suite": suite, "function": one.function.__name__, "options": one.options}
        new.append(about | {"chosen": one.values(value)})
    earlier = json.loads(file.read_bytes()) if file.exists() else []
    entries = {(e["suite"], e["function"], str(e["options"])): e for e in earlier + new}
    with replacing(file) as temporary:
        lines = ",\n".join(json.dumps(entries[name]) for name in sorted(entries))
        temporary.write_text(f"[\n{lines}\n]\n")
