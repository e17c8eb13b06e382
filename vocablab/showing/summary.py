"""From rows of fits to samples, intervals and curves, and the figures that the papers give."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from vocablab.fitting.recipes import BY_SEARCH

SAMPLE = ["dataset", "target"]


def quoted(table: str) -> pd.DataFrame:
    """The figures of one of the papers' tables, with a row for each dataset and method."""
    figures = pd.read_csv(Path(__file__).with_name("quoted.csv"))
    own = figures[figures.table == table]
    return own.pivot_table("figure", ["dataset", "method"], "metric", sort=False)


def samples(rows: pd.DataFrame, method: str, metric: str) -> pd.Series:
    """One figure for each set of targets. Seeds share their test images, so they are averaged."""
    return rows[rows.method == method].groupby(SAMPLE, sort=False)[metric].mean()


def gain(rows: pd.DataFrame, better: str, worse: str, metric: str) -> pd.Series:
    """For each set of targets that both methods have, the figure of one less that of the other."""
    return (samples(rows, better, metric) - samples(rows, worse, metric)).dropna()


def interval(values: Any, error: float = 0.05) -> tuple[float, float, float]:
    """The mean of independent samples, and the two ends of its t-interval."""
    if len(values) < 2:
        return float(np.mean(values)) if len(values) else math.nan, -math.inf, math.inf
    mean = float(np.mean(values))
    half = float(stats.t.ppf(1 - error / 2, len(values) - 1) * stats.sem(values))
    return mean, mean - half, mean + half


def means(rows: pd.DataFrame, by: str | list[str] = "method") -> pd.DataFrame:
    return rows.groupby(by, sort=False).mean(numeric_only=True)


def first(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The rows that have the first row's model, and its value in any further `columns`."""
    wanted = ["model", *columns]
    return rows[(rows[wanted] == rows[wanted].iloc[0]).all(axis=1)]


def searched(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows at the searched step, which every run has for all its methods."""
    return rows[rows.recipe == BY_SEARCH]


def curves(rows: pd.DataFrame) -> pd.DataFrame:
    """Stability and extensibility against the number of names, with a line for each point."""
    parts = []
    for row in rows.dropna(subset="stability").to_dict("records"):
        for kind in ("stability", "extensibility"):
            points = pd.DataFrame(row[kind])
            sizes = row["sizes"][: len(points)]
            parts.append(points.assign(method=row["method"], curve=kind.capitalize(), names=sizes))
    return pd.concat(parts, ignore_index=True)


def frontiers(rows: pd.DataFrame) -> pd.DataFrame:
    """Mean frontiers: sets of targets are averaged at equal shares of their closed accuracy."""
    parts = [
        pd.DataFrame(row["frontier"]).assign(dataset=row["dataset"], method=row["method"])
        for row in rows.dropna(subset="acc_c").to_dict("records")
    ]
    points = pd.concat(parts).rename_axis("point").reset_index()
    return means(points, ["dataset", "method", "point"]).reset_index()


def with_adversaries(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the accuracy among V + S*, where S* is each class's greedy choice from its shots.

    `adversarial` takes the S* that is chosen against SVFT, and `adversarial_own` the one that is
    chosen against the row's own method.
    """
    task = ["model", *SAMPLE, "seed", "recipe"]
    chosen = rows[rows.method == "SVFT"].set_index(task).adversaries.to_dict()
    lines = rows.to_dict("records")

    def among(row: dict, names: Any) -> float:
        if not isinstance(names, list) or not isinstance(row["lost_to"], list):
            return math.nan
        lost = sum(not set(names).isdisjoint(rivals) for rivals in row["lost_to"])
        return row["acc_c"] - 100 * lost / row["images"]

    return rows.assign(
        adversarial=[among(row, chosen.get(tuple(map(row.get, task)))) for row in lines],
        adversarial_own=[among(row, row["adversaries"]) for row in lines],
    )
