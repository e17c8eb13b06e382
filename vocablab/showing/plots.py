"""Figures: one column wide, labelled directly, and with one colour for each method in the book."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
import yaml
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vocablab.fitting.recipes import BY_PAPER, BY_SEARCH
from vocablab.showing.cells import LABELS
from vocablab.showing.summary import gain, interval

# An SVG file swaps each of these for its second colour on a dark page.
INK, FAINT, GRID, PAPER = "#222832", "#b0b6be", "#e6e8eb", "#ffffff"
IN_THE_DARK = {INK: "#ced6dd", FAINT: "#59616b", GRID: "#2c333b", PAPER: "#14181e"}
BLUE, ORANGE, GREEN, PURPLE, PINK = "#2f7ed8", "#dd5f12", "#1b9e77", "#9467d6", "#d6569f"
COLOURS = yaml.safe_load(Path(__file__).with_name("colours.yml").read_bytes())
SPARE = [BLUE, GREEN, PURPLE, PINK, "#c9930a", "#19a7c4", ORANGE, "#7f9a1c"]  # for other curves
WIDTH = 5.2  # inches
matplotlib.style.use(Path(__file__).with_name("book.mplstyle"))


def as_svg(figure: Figure) -> str:
    """The figure as a vector graphic that follows the page's light or dark theme."""
    figure.savefig(file := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    svg = file.getvalue()
    for colour in IN_THE_DARK:
        svg = svg.replace(colour, f"var(--c{colour[1:]}, {colour})")
    dark = ";".join(f"--c{light[1:]}:{dark}" for light, dark in IN_THE_DARK.items())
    rule = f"@media (prefers-color-scheme:dark){{svg{{{dark}}}}}"
    return svg.replace("</style>", f"{rule}</style>", 1)


def panels(
    count: int = 1, height: float = 2.9, columns: int = 1, **shared: Any
) -> tuple[Figure, Any]:
    """A figure, and its axes in reading order."""
    lines = -(-count // columns)
    figure = Figure(figsize=(WIDTH, 0.3 + height * lines), layout="constrained")
    axes = figure.subplots(lines, columns, squeeze=False, **shared).flatten()
    for spare in axes[count:]:
        spare.set_visible(False)
    return figure, axes[:count]


def plain(text: object) -> str:
    """A user's name may hold dollar signs, which are not mathematics."""
    return str(text).replace("$", r"\$")


def colours_of(names: Sequence[str]) -> dict[str, str]:
    """Each method's own colour, and for other names colours that no method here has."""
    taken = {COLOURS.get(name) for name in names}
    spare = [colour for colour in SPARE if colour not in taken] or SPARE
    others = [name for name in names if name not in COLOURS]
    return COLOURS | {name: spare[place % len(spare)] for place, name in enumerate(others)}


def log_axis(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_formatter("")


def label_ends(axes: Axes, ends: Mapping[str, tuple[float, float]], colours: Mapping) -> None:
    """Write each curve's name to the right of the plot, as near its end as the others allow."""
    names = sorted(ends, key=lambda name: ends[name][1])
    low, high = axes.get_ylim()
    places = np.array([(ends[name][1] - low) / (high - low) for name in names])
    for _ in range(50):  # neighbours that overlap push each other apart
        overlap = (0.075 - np.diff(places)).clip(min=0) / 2
        places = (places - np.append(overlap, 0) + np.append(0, overlap)).clip(0, 1)
    for name, place in zip(names, places, strict=True):
        line = {"arrowstyle": "-", "color": FAINT, "linewidth": 0.6, "relpos": (0, 0.5)}
        style = {"color": colours[name], "va": "center", "fontsize": 9, "arrowprops": line}
        axes.annotate(plain(name), ends[name], (1.03, place), textcoords="axes fraction", **style)


def lines(
    frame: pd.DataFrame,
    x: str,
    y: str,
    xlabel: str,
    ylabel: str = "Accuracy (%)",
    *,
    panel: str | None = None,
    log: bool = False,
) -> Figure:
    """Mean curves, with a panel for each value of the column `panel`."""
    frame = frame.dropna(subset=y)
    colours = colours_of(list(frame.method.unique()))
    parts = dict(list(frame.groupby(panel, sort=False))) if panel else {"": frame}
    figure, each = panels(len(parts), 2.4 if panel else 2.9, sharex=True, sharey=True)
    ends: dict[Axes, dict] = {axes: {} for axes in each}
    for axes, (title, part) in zip(each, parts.items(), strict=True):
        for name, points in part.groupby("method", sort=False):
            mean = points.groupby(x)[y].mean()
            axes.plot(mean, "o-" if len(mean) < 7 else "-", color=colours[name], lw=1.7, ms=3.5)
            ends[axes][name] = mean.index[-1], mean.iloc[-1]
        axes.set(title=plain(title), ylabel=ylabel)
        if log:
            log_axis(axes)
    for axes in each:
        label_ends(axes, ends[axes], colours)
    each[-1].set_xlabel(xlabel)
    return figure


def differences(
    rows: pd.DataFrame,
    against: str,
    metrics: Sequence[str],
    quoted: pd.DataFrame | None = None,
    split: str = "recipe",
) -> Figure:
    """Each method's paired difference from one, with its 95% interval. A cross is the paper's.

    Each value of the column `split` has a mark of its own.
    """
    names = [name for name in rows.method.unique() if name != against]
    recipes = dict(list(rows.groupby(split, sort=False)))
    colours = colours_of(names)
    height = 0.7 + 0.14 * len(names) * (1 + len(recipes))
    figure, each = panels(len(metrics), height, min(2, len(metrics)), sharey=True)
    papers = None if quoted is None else quoted[quoted.index.isin(rows.dataset, "dataset")]
    for axes, metric in zip(each, metrics, strict=True):
        for number, (recipe, part) in enumerate(recipes.items()):
            for place, name in enumerate(names):
                mean, low, high = interval(gain(part, name, against, metric))
                y = place + 0.25 * (number - (len(recipes) - 1) / 2)
                axes.plot([low, high], [y, y], color=colours[name])
                axes.plot(mean, y, color=colours[name], **_mark(number))
            axes.plot([], color=INK, label=plain(recipe), **_mark(number))
        if papers is not None and metric in papers:
            theirs = papers[metric].groupby("method").mean().reindex([against, *names]).to_numpy()
            axes.plot(theirs[1:] - theirs[0], range(len(names)), "x", color=INK, label="The paper")
        axes.axvline(0, color=INK, linewidth=0.7)
        axes.set(title=LABELS[metric], ylim=(len(names) - 0.4, -0.6))
        axes.set_yticks(range(len(names)), map(plain, names))
    figure.supxlabel(f"Difference from {plain(against)} (points)", fontsize=10)
    if len(recipes) > 1:
        fullest = max(each, key=lambda axes: len(axes.lines))  # it has the paper's marks, if any
        figure.legend(*fullest.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def effects(claims: pd.DataFrame, labels: Sequence[str]) -> Figure:
    """For each row of the scorecard that has a label, the paper's effect beside ours."""
    shown = [(number, label) for number, label in enumerate(labels) if label]
    figure, (axes,) = panels(height=0.9 + 0.24 * len(shown))
    rows, places = claims.iloc[[number for number, _ in shown]], np.arange(len(shown))
    for number, (column, title) in enumerate({"Ours": BY_PAPER, BY_SEARCH: BY_SEARCH}.items()):
        mean, low, high = (rows[column + end].astype(float) for end in ("", " low", " high"))
        y, colour = places + 0.3 * number - 0.15, SPARE[number]
        axes.hlines(y, low, high, color=colour)
        axes.plot(mean, y, color=colour, label=f"Ours, {title.lower()}", **_mark(number))
    axes.plot(rows.Paper.astype(float), places, "x", color=INK, label="The paper")
    axes.axvline(0, color=INK, linewidth=0.7)
    axes.set_xscale("symlog", linthresh=5, linscale=1)
    axes.set_xticks([-20, -5, 0, 2, 5, 20], ["−20", "−5", "0", "2", "5", "20"])
    axes.set(xlabel="Effect (points), compressed beyond 5", ylim=(len(shown) - 0.4, -0.6))
    axes.set_yticks(places, [f"{number + 1}. {label}" for number, label in shown], fontsize=9)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def _mark(number: int) -> dict[str, Any]:
    hollow = {"markerfacecolor": PAPER} if number else {}
    return {"marker": "oos"[number % 3], "markersize": 4.5, "linestyle": "", **hollow}
