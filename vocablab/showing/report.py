"""What a page shows: its answer, its tables and its verdicts, all computed from its rows."""

import html
from base64 import b64encode
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import pandas as pd
from IPython.display import HTML, SVG, Markdown, display
from matplotlib.figure import Figure
from myst_nb import glue

from vocablab.data.sources import SOURCES
from vocablab.fitting.fits import as_table
from vocablab.fitting.own import own_methods
from vocablab.fitting.recipes import BY_PAPER, BY_SEARCH
from vocablab.parameters import Given
from vocablab.showing import plots
from vocablab.showing.cells import LABELS, as_html, as_text, listed, number, quote, setting, source
from vocablab.showing.export import write_csv, write_latex
from vocablab.showing.summary import SAMPLE, gain, interval, means
from vocablab.showing.verdicts import CLAIMS, VERDICTS, deciding
from vocabscale.errors import InputError
from vocabtool.files.writing import replacing

OPENNESS = ("acc_c", "acc_s", "acc_e", "capture")
CONDITIONS = ("model", "protocol", "recipe")  # a table has a column for each that varies
NAME_LISTS = {"WordNet": "Princeton University", "eBird": "Cornell Lab of Ornithology"}


def note(**values: Any) -> None:
    """Glue numbers for other pages: whole numbers with separators, others to one decimal."""
    for key, value in values.items():
        glue(key, number(value), display=False)


def lend(key: str, figure: Figure, description: str) -> None:
    """Glue a figure as HTML, since another page cannot paste a glued SVG file."""
    address = f"data:image/svg+xml;base64,{b64encode(plots.as_svg(figure).encode()).decode()}"
    glue(key, HTML(f'<img alt="{description}" src="{address}">'), display=False)


class Page:
    """With the parameter `export`, each table and figure is also written to that folder."""

    def __init__(self, given: Given, name: str) -> None:
        self.given, self.name, self.uncompared = given, name, list(own_methods(given))
        self.tables = self.figures = 0

    def say(self, text: str) -> None:
        display(Markdown(text))

    def answer(self, text: str, rows: pd.DataFrame | None = None) -> None:
        """The page's first sentences, which go on from the model and the data of any `rows`."""
        if rows is not None:
            text = f"For {quote(setting(rows))}, {text}"
        ran = ["device" in row for row in self.given.ledger.used.values() if "figures" in row]
        if not all(ran):
            remedy = "Name the model that wrote the file as the parameter `backbone`."
            if not any(ran):
                raise InputError(f"Every method on this page needs a text tower. {remedy}")
            text = f"This page leaves out the methods that need a text tower. {remedy}"
        self.say(f"**{text}**")

    def remark(self, text: str, holds: Any) -> None:
        """A reading of the published figures, which other runs leave out.

        `holds` gives the conditions that the text rests on. A false one fails the page.
        """
        if self.given.published and not (self.given.ledger.computed or self.given.results):
            false = [place for place, condition in enumerate(holds(), 1) if not condition]
            assert not false, f"The conditions {false} of this remark are false: {text}"
            self.say(text)

    def only(self, rows: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
        """The rows of these methods, and of the reader's own."""
        return rows[rows.method.isin([*methods, *own_methods(self.given)])]

    def credits(self, *titles: str) -> None:
        """The page's last lines: whose data it has, which are subsets, and how many fits."""
        ledger = self.given.ledger
        used = {title for rows in ledger.frames for title in rows.get("dataset", ())}.union(titles)
        known = {each.title: each.credit for each in SOURCES.values()} | NAME_LISTS
        data = "; ".join(f"{title} ({credit})" for title, credit in known.items() if title in used)
        lines = [f"The data are {data}."] if data else []
        for subset, pairs in groupby(sorted(ledger.subsets), lambda pair: pair[0]):
            lines.append(f"{subset} for {quote(listed(model for _, model in pairs))}.")
        self.say(" ".join(lines + ([f"This page {ledger}."] if ledger.used else [])))
        if self.given.export and ledger.frames:
            rows = as_table(pd.concat(ledger.frames))
            write_csv(rows, self.given.export / f"{self.name}-rows.csv")

    def plot(self, figure: Figure) -> None:
        self.figures += 1
        for kind in ("pdf", "svg") if self.given.export else ():
            with replacing(f"{self.given.export}/{self.name}-figure-{self.figures}.{kind}") as file:
                figure.savefig(file)
        display(SVG(plots.as_svg(figure)))

    def show(
        self,
        numbers: pd.DataFrame,
        caption: str,
        *,
        decimals: int | Mapping[str, int] = 1,
        sign: str = "",
        metadata: Any = None,
        links: Mapping[str, str] | None = None,
    ) -> None:
        """Any table of numbers and texts, without its index."""
        text = as_text(numbers, decimals, sign)
        self.tables += 1
        if self.given.export:
            write_csv(numbers, self.given.export / f"{self.name}-table-{self.tables}.csv")
            write_latex(text, caption, self.given.export / f"{self.name}-table-{self.tables}.tex")
        cells = text.map(_marked, links=links or {})
        display(as_html(cells, caption), metadata=metadata or {})

    def table(
        self,
        rows: pd.DataFrame,
        caption: str,
        metrics: Sequence[str] = OPENNESS,
        *,
        by: Sequence[str] = ("method",),
        quoted: pd.DataFrame | None = None,
    ) -> None:
        """Each method's means and deviations, beside any `quoted` figures for its dataset.

        A column `paper` gives the names under which the methods are quoted, if those differ.
        A page's first table of methods is followed by the `differences` of the reader's own.
        """
        if rows.empty or (rows := rows.dropna(subset=list(metrics), how="all")).empty:
            return
        by = [*_varying(rows, by), *by]
        by_set = means(rows, list(dict.fromkeys([*by, *SAMPLE]))).reset_index()
        several = by_set.duplicated(by).any()
        grouped = (by_set if several else rows).groupby(by, sort=False)
        labels = rows.groupby(by, sort=False).head(1).reset_index(drop=True)
        numbers = labels[by].rename(columns=str.capitalize)
        one_dataset = "dataset" in by or rows.dataset.nunique() == 1
        papers, theirs = pd.DataFrame(), "paper" if "paper" in rows else "method"
        if quoted is not None and one_dataset:
            papers = quoted.reindex(pd.MultiIndex.from_frame(labels[["dataset", theirs]]))
        for metric in metrics:
            label = LABELS.get(metric, metric)
            numbers[label] = grouped[metric].mean().to_numpy()
            numbers[f"{label} SD"] = grouped[metric].std().to_numpy()
            if metric in papers:
                numbers[f"{label} quoted"] = papers[metric].to_numpy()
        if grouped.size().max() > 1:
            caption += f" After ± is the standard deviation over {'sets' if several else 'seeds'}."
        if papers.notna().any(axis=None):
            caption += " The published figures are quoted in square brackets."
        self.show(numbers, f"{caption} {source(rows)}")
        self.own(rows, metrics)

    def differences(self, rows: pd.DataFrame, method: str, metrics: Sequence[str]) -> None:
        """One method's paired difference from each other method."""
        lines, by = [], _varying(rows, ())
        for about, part in rows.groupby(by, sort=False) if by else [((), rows)]:
            for rival in part.method[part.method != method].unique():
                line = dict(zip(map(str.capitalize, by), about, strict=True)) | {"Against": rival}
                for metric in metrics:
                    names = (LABELS[metric] + ending for ending in ("", " low", " high"))
                    line |= zip(names, interval(gain(part, method, rival, metric)), strict=True)
                lines.append(line)
        caption = f"{method} less each other method, in points, with 95% intervals over the sets."
        self.show(pd.DataFrame(lines), f"{caption} {source(rows)}", sign="+")

    def own(self, rows: pd.DataFrame, metrics: Sequence[str]) -> None:
        """The `differences` of each of the reader's own methods, once on a page."""
        while self.uncompared:
            self.differences(rows, self.uncompared.pop(0), metrics)

    def verdicts(self, rows: pd.DataFrame) -> None:
        """The verdicts on the page's claims, which the scorecard repeats. A variation has none."""
        if not self.given.judged:
            return
        claims: list[dict[str, Any]] = []
        evidence, ends = [], ["mean", "low", "high"]
        for claim in (claim for claim in CLAIMS.values() if claim.page == self.name):
            line: dict[str, Any] = {"key": claim.key}
            for recipe, part in rows.groupby("recipe"):
                if claim.can_be_judged(part):
                    decided = deciding(found := claim.comparisons(part))
                    line[recipe] = decided[ends].tolist()
                    if recipe == BY_PAPER:
                        line["verdict"] = decided.verdict
                    evidence.append(found.assign(recipe=recipe, claim=len(claims) + 1))
            claims.append(line)
        self.say(
            "## Verdict\n\nEach claim is judged by [one rule](scorecard.ipynb#the-rule). "
            "The second table has every comparison that the rule looked at."
        )
        table = verdict_table(claims)
        table["Claim"] = [f"{place}. {text}" for place, text in enumerate(table.Claim, 1)]
        caption = "The paper's claims, with its figure and ours in points, and our 95% interval."
        self.show(table, caption, sign="+", metadata={"verdicts": claims})
        lines = pd.concat(evidence, ignore_index=True).dropna(subset="mean")
        shown = pd.DataFrame({"Claim": lines.claim.astype(str), "Recipe": lines.recipe})
        shown["Comparison"] = [_about(line) for line in lines.itertuples()]
        shown[["Points", "Points low", "Points high"]] = lines[["mean", "low", "high"]]
        caption = "Every comparison behind those verdicts, as a mean with its interval."
        self.show(shown.assign(Sets=lines.samples), caption, sign="+")


def verdict_table(claims: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """A row for each judged claim, with the paper's figure and ours."""
    lines = []
    for judged in claims:
        claim = CLAIMS[judged["key"]]
        paper = f"under {claim.below}" if claim.below else claim.figure and float(claim.figure)
        line = {"Claim": claim.text, "Paper": paper or "no figure"}
        ours, searched = (judged.get(recipe, [None] * 3) for recipe in (BY_PAPER, BY_SEARCH))
        line |= zip(["Ours", "Ours low", "Ours high"], ours, strict=True)
        line["Verdict"] = judged["verdict"]
        line |= zip([BY_SEARCH, f"{BY_SEARCH} low", f"{BY_SEARCH} high"], searched, strict=True)
        lines.append(line)
    return pd.DataFrame(lines)


def _about(line: Any) -> str:
    """One comparison in words."""
    against = f" less {line.rival}" if line.rival else ""
    protocol = f", with {line.protocol.lower()}" if line.protocol else ""
    return f"{LABELS[CLAIMS[line.key].metric]} of {line.better}{against}{protocol}"


def _marked(cell: str, links: Mapping[str, str]) -> str:
    """A cell's text as HTML."""
    if cell in VERDICTS:
        return f'<span class="verdict {cell.replace(" ", "-")}">{cell}</span>'
    text = html.escape(cell)
    return f'<a href="{links[cell]}">{text}</a>' if cell in links else text


def _varying(rows: pd.DataFrame, shown: Sequence[str]) -> list[str]:
    return [c for c in CONDITIONS if c not in shown and c in rows and rows[c].nunique() > 1]
