"""Figures: one theme, and one colour for each method throughout the book."""

import html
import json
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from IPython.display import HTML
from myst_nb import glue

from vocabscale.lab.report import LABELS, OPENNESS

# Okabe and Ito's colours and Paul Tol's muted ones. A variant has its method's colour, and dashes.
COLOURS = {
    "Zero-shot": "#000000",
    "Prompt ensemble": "#777777",
    "Linear probe": "#999933",
    "CoOp": "#E69F00",
    "CoCoOp": "#DDCC77",
    "CLIP-Adapter": "#CC79A7",
    "MaPLe": "#882255",
    "Names": "#56B4E9",
    "FSNL": "#332288",
    "SVFT": "#D55E00",
    "GTMA": "#0072B2",
    "TransCLIP": "#AA4499",
    "Nearest mean": "#44AA99",
    "Prototype SVFT": "#117733",
    "Prototype": "#009E73",
}
DASHES = ((4, 1.5), (1, 1), (3, 1, 1, 1), (6, 1, 1, 1, 1, 1))
PANEL = (4.0, 3.2)

# A user's name may hold a dollar sign, which is not mathematics.
sns.set_theme("notebook", "whitegrid", font_scale=0.9, rc={"text.parse_math": False})


def _style(names: Sequence[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    spare, variants = cycle(sns.color_palette("colorblind")), {m: cycle(DASHES) for m in COLOURS}
    colours, dashes = {}, {}
    for name in names:
        family = next((method for method in COLOURS if name.startswith(method)), None)
        colours[name] = COLOURS[family] if family else next(spare)
        dashes[name] = next(variants[family]) if family and family != name else ""
    return colours, dashes


def _finish(grid: Any, key: str) -> None:
    glue(key, grid.figure)
    plt.close(grid.figure)


def lines(
    frame: pd.DataFrame,
    x: str,
    y: str,
    xlabel: str,
    ylabel: str = "Accuracy (%)",
    *,
    key: str = "figure",
    hue: str = "method",
    col: str | None = None,
    row: str | None = None,
    log: bool = False,
    band: str | None = "se",
    sharey: bool = False,
) -> None:
    """Mean curves. A band is one standard error (`se`), one standard deviation (`sd`), or the
    `range` from the frame's `low` to its `high`."""
    colours, dashes = _style(list(frame[hue].unique()))
    grid = sns.relplot(
        frame,
        x=x,
        y=y,
        kind="line",
        hue=hue,
        style=hue,
        col=col,
        row=row,
        col_wrap=2 if col and not row and frame[col].nunique() > 3 else None,
        palette=colours,
        dashes=dashes,
        errorbar=None if band == "range" else band,
        err_kws={"alpha": 0.15, "linewidth": 0},
        height=PANEL[1],
        aspect=PANEL[0] / PANEL[1] * (1 if col else 1.4),
        facet_kws={"sharex": False, "sharey": sharey},
    )
    grid.set_axis_labels(xlabel, ylabel).legend.set_title(None)
    grid.set_titles(": ".join(f"{{{k}_name}}" for k, v in (("row", row), ("col", col)) if v))
    if band == "range":
        for name, part in frame.groupby(hue):
            grid.ax.fill_between(part[x], part.low, part.high, color=colours[str(name)], alpha=0.15)
    if log:
        for axis in grid.axes.flat:
            axis.set_xscale("log")
            axis.xaxis.set_major_formatter("{x:,g}")
            axis.xaxis.set_minor_formatter("")
    _finish(grid, key)


def dots(results: pd.DataFrame, metrics: Sequence[str] = OPENNESS, *, key: str = "figure") -> None:
    """Each method's mean and standard deviation, a panel for each dataset and metric."""
    long = results.melt(["dataset", "method"], list(metrics)).replace({"variable": LABELS})
    names = list(results.method.unique())
    height = 0.9 + 0.25 * len(names)
    grid = sns.catplot(
        long,
        x="value",
        y="method",
        kind="point",
        hue="method",
        col="variable",
        row="dataset",
        palette=_style(names)[0],
        errorbar="sd",
        linestyle="none",
        linewidth=1.6,
        legend=False,
        margin_titles=True,
        sharex=False,
        height=height,
        aspect=9 / len(metrics) / height,
    )
    grid.set_axis_labels("%", "").set_titles(row_template="{row_name}", col_template="{col_name}")
    _finish(grid, key)


def slider(curves: pd.DataFrame, key: str = "slider") -> None:
    """Stability as bars that follow a vocabulary-size slider. It needs no script library."""
    stable = curves[curves.curve == "Stability"]
    mean = stable.pivot_table(index="names", columns="method", values="accuracy", sort=False)
    colours, _ = _style(list(mean))
    update = (
        "const i = this.value, box = this.closest('.vocabulary-slider');"
        "for (const e of box.querySelectorAll('[data-values]')) {"
        "const v = JSON.parse(e.dataset.values)[i];"
        "if (e.tagName == 'OUTPUT') e.textContent = v; else e.style.width = v + '%'; }"
    )

    def values(numbers: Sequence[str]) -> str:
        return f"data-values='{json.dumps(list(numbers))}'"

    rows = ""
    for name in mean:
        numbers = [f"{value:.1f}" for value in mean[name]]
        rows += (
            f"<div>{html.escape(str(name))}: <output {values(numbers)}>{numbers[0]}</output>%</div>"
            f'<div {values(numbers)} style="height:1em;width:{numbers[0]}%;'
            f'background:{colours[str(name)]};outline:1px solid #999"></div>'
        )
    sizes = [f"{size:.0f}" for size in mean.index]
    page = (
        f'<div class="vocabulary-slider"><label style="width:100%">Accuracy on the target classes '
        f"among <output {values(sizes)}>{sizes[0]}</output> names. Drag to add more."
        f'<input type="range" min="0" max="{len(sizes) - 1}" value="0" style="width:100%" '
        f'oninput="{update}"></label>{rows}</div>'
    )
    glue(key, HTML(page))
