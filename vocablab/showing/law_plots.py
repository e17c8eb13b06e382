"""The figures of the pages on the law. `points` has a row for each size of each curve."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vocablab.showing import plots
from vocablab.showing.plots import FAINT, INK, ORANGE, colours_of, log_axis, panels, plain

SURVIVING = "Right answers that survive (%)"


def _shares(points: pd.DataFrame) -> pd.DataFrame:
    points = points[points["size"] > 0]
    title = points.dataset.where(points.list != "eBird", points.dataset + ", among birds")
    return points.assign(title=title, share=100 * points.accuracy / points.acc_c)


def _half_size(axes: Axes, curve: pd.Series) -> None:
    """Mark a curve's half size, if it lies within the names at hand."""
    if 1 <= curve.half_size <= curve.names:
        axes.plot([1, curve.half_size, curve.half_size], [50, 50, 0], ":", color=INK, linewidth=1)
        axes.plot(curve.half_size, 50, "o", color=INK, markersize=5)
        text = f"Half size of {plain(curve.title)}:\n$h$ = {curve.half_size:,.0f}"
        axes.text(curve.half_size / 1.3, 3, text, ha="right", fontsize=9)


def falls(points: pd.DataFrame) -> Figure:
    """The first model's curves in colour and by name, and the other models' behind them."""
    points, (figure, (axes,)) = _shares(points), panels(height=3.1)
    lead, ends = points.iloc[0], {}
    colours = colours_of(list(points.title.unique()))
    for (model, title), curve in points.groupby(["model", "title"], sort=False):
        if model == lead.model:
            axes.plot(curve["size"], curve.share, color=colours[title], linewidth=1.7)
            ends[title] = curve["size"].iloc[-1], curve.share.iloc[-1]
        else:
            axes.plot(curve["size"], curve.share, color=FAINT, linewidth=0.6, zorder=1)
    _half_size(axes, lead)
    axes.set(title=plain(lead.model), xlabel="Open names, $n$", ylabel=SURVIVING, ylim=(0, 102))
    log_axis(axes)
    plots.label_ends(axes, ends, colours)
    return figure


def collapse(points: pd.DataFrame) -> Figure:
    """Each curve against its own (n / h)^a, on the law's one line."""
    points, (figure, (axes,)) = _shares(points), panels()
    _marks(axes, points.assign(x=(points["size"] / points.half_size) ** points.exponent), "share")
    line = np.geomspace(1e-3, 50)
    axes.plot(line, 100 / (1 + line), color=INK, linewidth=1, label="The law")
    axes.set(xlabel="$(n / h)^a$", ylabel=SURVIVING, xlim=line[[0, -1]], ylim=(0, 102))
    log_axis(axes)
    axes.legend()
    return figure


def one_fit(points: pd.DataFrame) -> Figure:
    """One exact curve, and the law's fit to it."""
    points, (figure, (axes,)) = _shares(points), panels(height=2.6)
    fitted = 100 / (1 + (points["size"] / points.half_size) ** points.exponent)
    axes.plot(points["size"], points.share, "o", color=ORANGE, markersize=4, label="Measured")
    axes.plot(points["size"], fitted, color=INK, linewidth=1.2, label="The law")
    _half_size(axes, points.iloc[0])
    axes.set(xlabel="Open names, $n$", ylabel=SURVIVING, ylim=(0, 102))
    log_axis(axes)
    axes.legend(loc="upper right")
    return figure


def factors(changes: pd.DataFrame) -> Figure:
    """The `ratio` by which each `change` multiplies the half size."""
    figure, (axes,) = panels(height=3.2)
    _marks(axes, changes.assign(x=changes.ratio, change=changes.change.map(plain)), "change")
    axes.axvline(1, color=INK, linewidth=0.7)
    axes.set(xlabel="Factor on the half size")
    axes.invert_yaxis()
    log_axis(axes)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def forecasts(trials: pd.DataFrame) -> Figure:
    """How far accuracy was forecast to fall beyond the names at hand, against how far it fell."""
    figure, (axes,) = panels(height=3.3)
    _marks(axes, trials.eval("x = start - truth").eval("told = start - forecast"), "told")
    axes.axline((0, 0), slope=1, color=INK, linewidth=1)
    axes.set(xlabel="True further fall (points)", ylabel="Forecast further fall (points)")
    axes.legend()
    return figure


def _marks(axes: Axes, rows: pd.DataFrame, y: str) -> None:
    colours = colours_of(list(rows.model.unique()))
    for number, (model, part) in enumerate(rows.groupby("model", sort=False)):
        mark, colour = "os^"[number % 3], colours[model]
        axes.plot(part.x, part[y], mark, label=plain(model), c=colour, ms=3.5, alpha=0.75, mew=0)
