"""What a page shows: its answer, its tables and its verdicts, all computed from its results."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd
from IPython.display import HTML, Markdown, display
from myst_nb import glue

from vocabscale.defaults import BACKBONE
from vocabscale.files import as_text, replacing
from vocabscale.lab.run import Run
from vocabscale.lab.summary import SAMPLE, means
from vocabscale.lab.verdicts import FAILS, HOLDS, UNTOLD, Claim

LABELS = {
    "acc_c": "Acc-C",
    "acc_s": "Acc-S",
    "acc_e": "Acc-E",
    "delta_s": "Acc-S − Acc-C",
    "acc_universe": "Among all names",
    "drop": "Drop",
    "acc_open": "Open classes",
    "capture": "Capture",
    "area": "Frontier area",
    "capture_at_drop": "Capture at a drop of 5",
    "adversarial": "Among V + S*",
    "adversarial_own": "Among V + own S*",
    "train_loss": "Loss on the shots",
    "ood": "OOD",
    "sc": "SC",
    "open": "Open",
}
LOWER_IS_BETTER = ("drop", "capture", "capture_at_drop", "train_loss", "error", "width")
OPENNESS = ("acc_c", "acc_s", "acc_e", "capture")
SEEN_UNSEEN = ("ood", "sc", "open")
STYLES = {HOLDS: "holds", FAILS: "fails", UNTOLD: "untold"}


def note(**values: float | str) -> None:
    """Glue numbers for other pages: whole numbers with separators, others to one decimal."""
    for key, value in values.items():
        text = value if isinstance(value, str) else f"{value:,.{0 if type(value) is int else 1}f}"
        glue(key, text, display=False)


def quote(text: object) -> str:
    """A user's text, safe to put into a sentence of Markdown."""
    return re.sub(r"[^\w ,./-]|_", lambda found: f"&#{ord(found[0])};", str(text))


def short(backbone: str | None) -> str:
    """A backbone's name for a sentence or a figure."""
    return "SigLIP" if backbone == BACKBONE else backbone or "the file's own model"


def as_html(cells: pd.DataFrame, caption: str = "") -> HTML:
    """A table of cells that are HTML already, with nothing of pandas' own."""
    head = "".join(f"<th>{html.escape(str(name))}</th>" for name in cells.columns)
    rows = "\n".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in cells.to_numpy())
    below = f'<p class="table-note">{html.escape(caption)}</p>' if caption else ""
    body = f"<thead><tr>{head}</tr></thead>\n<tbody>\n{rows}\n</tbody>"
    return HTML(f'<table class="dataframe">{body}</table>{below}')


def coloured(verdict: str) -> str:
    return f'<span class="verdict {STYLES[verdict]}">{verdict}</span>'


def span(counts: Any) -> str:
    """The least and the greatest of some counts, or the one count where they are equal."""
    low, high = counts.min(), counts.max()
    return f"{low}" if low == high else f"{low} to {high}"


def source(results: pd.DataFrame) -> str:
    """What some rows were measured on."""

    def each(column: str) -> str:
        return ", ".join(map(str, results[column].fillna("a file's own").unique()))

    sets, shots = len(results.groupby(SAMPLE)), span(results.shots)
    return (
        f"Backbone: {each('backbone')}. Data: {each('dataset')}. Sets of targets: {sets}. "
        f"Shots a class: {shots}. Seeds: {each('seed')}. "
        f"Fitted on: {each('device')} ({each('precision')})."
    )


class Page:
    """With the parameter `export`, each table is also written there as CSV and as LaTeX."""

    def __init__(self, run: Run) -> None:
        self.run, self.tables = run, 0

    def say(self, text: str) -> None:
        display(Markdown(text))

    def answer(self, text: str) -> None:
        """The page's first sentence, its backbones, and how many fits it read and computed."""
        fits = self.run.fits
        models = dict.fromkeys(quote(short(row["backbone"])) for row in fits.used.values())
        about = f"\n\n*Backbone: {', '.join(models)}. This page {fits.tally()}.*" if models else ""
        self.say(f"**{text}**{about}")

    def remark(self, text: str) -> None:
        """A reading of the published figures. It is left out where they may have changed."""
        if self.run.as_published and not self.run.fits.computed:
            self.say(text)

    def show(
        self,
        frame: pd.DataFrame,
        caption: str = "",
        *,
        key: str = "",
        decimals: int = 1,
        strong: pd.DataFrame | None = None,
    ) -> None:
        """Any table, without its index. `strong` flags cells, and `key` glues the table."""
        text = frame.map(lambda x: f"{x:.{decimals}f}" if isinstance(x, float) else str(x))
        text = text.mask(frame.isna(), "–")
        cells = text.map(html.escape)
        if strong is not None:
            cells = cells.mask(strong, "<strong>" + cells + "</strong>")
        self._export(text)
        glue(key, as_html(cells, caption)) if key else display(as_html(cells, caption))

    def table(
        self,
        results: pd.DataFrame,
        metrics: Sequence[str] = OPENNESS,
        quoted: Mapping[tuple[str, ...], Mapping[str, float]] | None = None,
        *,
        by: Sequence[str] = ("method",),
        key: str = "",
        decimals: int = 1,
    ) -> None:
        """Means and deviations. The best is marked among rows that differ only in the last `by`."""
        facts = source(results) if "key" in results else ""
        by_set = means(results, list(dict.fromkeys([*by, *SAMPLE]))).reset_index()
        several = by_set.duplicated(list(by)).any()
        results, over = (by_set, "sets of targets") if several else (results, "seeds")
        grouped = results.groupby(list(by), sort=False)
        mean, deviation = (
            grouped[list(metrics)].mean(),
            grouped[list(metrics)].std(),
        )
        cells = mean.index.to_frame(index=False).rename(columns=str.capitalize)
        strong = pd.DataFrame(False, cells.index, cells.columns)
        firsts = grouped.head(1).itertuples()
        papers = [quoted.get((row.dataset, row.method), {}) if quoted else {} for row in firsts]
        for metric in metrics:
            label, signed = LABELS.get(metric, metric), mean[metric]
            cells[label] = [
                _cell(value, spread, paper.get(metric), decimals)
                for value, spread, paper in zip(signed, deviation[metric], papers, strict=True)
            ]
            signed = (-signed if metric in LOWER_IS_BETTER else signed).round(decimals)
            rivals = signed.groupby(level=list(by[:-1])) if by[1:] else signed.groupby(lambda _: 0)
            best = (signed == rivals.transform("max")) & (signed > rivals.transform("min"))
            strong[label] = best.to_numpy()
        caption = f"Mean ± standard deviation over {over}. " if grouped.size().max() > 1 else ""
        caption += "The best is in bold. " * bool(strong.any(axis=None))
        caption += "Figures in brackets are quoted from the paper. " * any(papers)
        self.show(cells, caption + facts, key=key, strong=strong)

    def stored(self, file: str | None) -> None:
        """The table that the notebook `reduced_size` wrote to a file, if one is given."""
        if file:
            self.table(pd.read_csv(file), [*OPENNESS, "area", "adversarial"])

    def verdicts(self, *claims: Claim, source: str = "Quoted from the paper") -> None:
        """The page's last table, which the scorecard repeats."""
        own = short(self.run.backbone)
        rows = [asdict(claim) | {"model": claim.model or own} for claim in claims]
        text = pd.DataFrame(rows)[["text", "quoted", "model", "ours", "threshold", "verdict"]]
        text.columns = pd.Index(["Claim", source, "Model", "Ours", "Threshold", "Verdict"])
        self._export(text)
        table = as_html(text.map(html.escape).assign(Verdict=text.Verdict.map(coloured)))
        display(table, metadata={"verdicts": rows})

    def _export(self, text: pd.DataFrame) -> None:
        self.tables += 1
        if folder := self.run.given.export:
            with replacing(folder / f"table-{self.tables}.csv") as temporary:
                text.map(as_text).rename(columns=as_text).to_csv(temporary, index=False)
            style = text.style.hide().format(escape="latex").format_index(escape="latex", axis=1)
            with replacing(folder / f"table-{self.tables}.tex") as temporary:
                temporary.write_text(style.to_latex(hrules=True), "utf-8")


def _cell(mean: float, deviation: float, quoted: float | None, decimals: int) -> str | None:
    if pd.isna(mean):
        return None
    spread = "" if pd.isna(deviation) else f" ±\u00a0{deviation:.{decimals}f}"
    return f"{mean:.{decimals}f}{spread}" + (f" [{quoted}]" if quoted else "")
