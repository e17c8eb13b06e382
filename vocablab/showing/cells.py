"""Figures as the text of a table's cells, and tables as HTML."""

import html
import math
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from IPython.display import HTML

LABELS = yaml.safe_load(Path(__file__).with_name("labels.yml").read_bytes())


def quote(text: object) -> str:
    """A user's text, safe to put into a sentence of Markdown."""
    return re.sub(r"[^\w ,./-]|_", lambda found: f"&#{ord(found[0])};", str(text))


def span(counts: Any) -> str:
    """The least and the greatest of some counts, or the one count where they are equal."""
    low, high = counts.min(), counts.max()
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def listed(words: Any) -> str:
    """Distinct words as a sentence lists them."""
    *others, last = dict.fromkeys(map(str, words))
    return f"{', '.join(others)} and {last}" if others else last


def number(value: Any, decimals: int = 1, sign: str = "") -> str:
    """A cell's text. A number that is missing or infinite is a dash."""
    if isinstance(value, float) and math.isfinite(value):
        if decimals < 0:  # so many significant digits
            return f"{float(f'{value:.{-decimals}g}'):,.0f}"
        return f"{round(value, decimals) + 0:{sign},.{decimals}f}".replace("-", "−")
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "–" if isinstance(value, float) or value is None else str(value)


def as_text(
    numbers: pd.DataFrame, decimals: int | Mapping[str, int], sign: str = ""
) -> pd.DataFrame:
    """A column `X` takes in the columns `X SD`, `X low` with `X high`, and `X quoted`."""
    forms = {("SD",): " ±\u00a0{}", ("low", "high"): " ({}\u00a0to\u00a0{})", ("quoted",): " [{}]"}
    text = numbers.astype(object)
    for name in text:
        title = re.sub(" (SD|low|high|quoted)$", "", str(name))
        places = decimals if isinstance(decimals, int) else decimals.get(title, 1)
        text[name] = text[name].map(partial(number, decimals=places, sign=sign))
    for name in numbers:
        for endings, form in forms.items():
            parts = [f"{name} {ending}" for ending in endings]
            if parts[0] in text:
                cells = text[parts].to_numpy()
                text[name] += ["" if "–" in row else form.format(*row) for row in cells]
                text = text.drop(columns=parts)
    return text


def as_html(cells: pd.DataFrame, caption: str) -> HTML:
    """A table of cells that are HTML already, below its caption, which is text."""
    head = "".join(f"<th>{html.escape(str(name))}</th>" for name in cells.columns)
    rows = "\n".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in cells.to_numpy())
    body = f"<thead><tr>{head}</tr></thead>\n<tbody>\n{rows}\n</tbody>"
    return HTML(
        f'<p class="table-note">{html.escape(caption)}</p><table class="dataframe">{body}</table>'
    )


def setting(rows: pd.DataFrame) -> str:
    """The models and the data of some rows, such as "CLIP ViT-B/16 on CIFAR-100"."""
    datasets = rows.dataset.unique()
    data = listed(datasets) if len(datasets) < 6 else f"{len(datasets)} datasets"
    return f"{listed(rows.model)} on {data}"


def source(rows: pd.DataFrame) -> str:
    """A sentence on what some rows of fits were measured on."""
    sets = rows.groupby("model").apply(lambda part: len(part.groupby(["dataset", "target"]))).max()
    text = (
        f"Measured with {setting(rows)}, in {sets} {'set' if sets == 1 else 'sets'} "
        f"of {span(rows.targets)} targets among {span(rows.vocabulary)} names, with "
        f"{span(rows.shots)} shots a class and seed {listed(rows.seed)}."
    )
    towers = rows.tower.dropna() if "tower" in rows else []
    return f"{text} The towers ran on {listed(towers)}." if len(towers) else text


def source_of_curves(curves: pd.DataFrame) -> str:
    """The same sentence for rows that are curves of the law."""
    return f"Measured with {setting(curves)}, among {span(curves.names)} open names."
