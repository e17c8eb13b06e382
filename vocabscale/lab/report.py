"""Tables and verdicts. Whatever they show is also glued, so that prose can quote it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display
from myst_nb import glue
from scipy import stats

from vocabscale.lab.run import Run

LABELS = {
    "acc_c": "Acc-C",
    "acc_s": "Acc-S",
    "acc_s_eq3": "Acc-S (Eq. 3)",
    "acc_e": "Acc-E",
    "delta_s": "Acc-S − Acc-C",
    "delta_e": "Acc-E − Acc-C",
    "acc_universe": "Targets at U",
    "acc_open": "Open classes at U",
    "capture": "Capture",
    "area": "Frontier area",
    "capture_at_drop": "Capture at a drop of 5",
    "adversarial": "Among V + S*",
    "adversarial_own": "Among V + own S*",
    "objective": "Objective (% of full)",
    "ood": "OOD",
    "sc": "SC",
    "open": "Open",
}
OPENNESS = ("acc_c", "acc_s", "acc_e", "capture")
SEEN_UNSEEN = ("ood", "sc", "open")
HOLDS, FAILS, UNTOLD = "holds", "does not hold", "cannot be told on this backbone"


def _slug(*parts: object) -> str:
    return ".".join(re.sub(r"[^\w]+", "-", str(part).lower()).strip("-") for part in parts)


def note(**values: float | str) -> None:
    """Glue numbers for the prose: whole numbers with separators, others to one decimal."""
    for key, value in values.items():
        text = value if isinstance(value, str) else f"{value:,.{0 if type(value) is int else 1}f}"
        glue(key, text, display=False)


def show(frame: pd.DataFrame, key: str | None = None, decimals: int = 1) -> None:
    """Display a whole table: no row or cell is cut, so nbval checks all of it."""
    whole = ("display.max_rows", None, "display.max_columns", None, "display.max_colwidth", None)
    with pd.option_context(*whole, "display.float_format", f"{{:.{decimals}f}}".format):
        glue(key, frame) if key else display(frame)


def describe(run: Run, **settings: Any) -> None:
    """Say what this run is. Every result on a page is under this line."""
    note(backbone=run.backbone_name)
    given = {k: getattr(run, k) for k in ("epochs", "lr", "shots") if getattr(run, k) is not None}
    facts = (
        {"preset": run.preset, "backbone": run.backbone_name, "seed": run.seed} | given | settings
    )
    print("; ".join(f"{key} {value}" for key, value in facts.items()))


def table(
    results: pd.DataFrame,
    metrics: Sequence[str] = OPENNESS,
    quoted: Mapping[tuple[str, ...], Mapping[str, float]] | None = None,
    *,
    by: Sequence[str] = ("dataset", "method"),
    key: str = "",
    decimals: int = 1,
) -> None:
    """Mean ± standard deviation over targets or seeds; a paper's figure follows in brackets.

    Each mean is glued as `[key.]dataset.method.metric`, in lower case and with hyphens.
    """
    rows = {}
    for labels, part in results.groupby(list(by), sort=False):
        cells = {}
        for metric in metrics:
            mean = f"{part[metric].mean():.{decimals}f}"
            glue(_slug(*filter(None, [key]), *labels, metric), mean, display=False)
            spread = f" ± {part[metric].std():.{decimals}f}" if len(part) > 1 else ""
            paper = (quoted or {}).get(labels, {}).get(metric)
            cells[LABELS.get(metric, metric)] = mean + spread + (f" [{paper}]" if paper else "")
        rows[labels] = cells | {"n": len(part)}
    show(pd.DataFrame.from_dict(rows, orient="index").rename_axis(list(by)))


@dataclass(frozen=True)
class Claim:
    key: str
    text: str
    quoted: str
    ours: str
    verdict: str


def effect(key: str, text: str, quoted: str, gains: Any, least: float = 1.0) -> Claim:
    """Judge a claim that paired `gains` are positive, by the 95% t-interval of their mean.

    It does not hold if the interval lies below `least`, the smallest gain that would matter. It
    holds if the interval lies above zero. Otherwise it cannot be told.
    """
    gains = np.asarray(gains, dtype=float)
    mean, n = gains.mean(), len(gains)
    half = stats.t.ppf(0.975, n - 1) * gains.std(ddof=1) / n**0.5 if n > 1 else np.inf
    verdict = FAILS if mean + half < least else HOLDS if mean - half > 0 else UNTOLD
    return Claim(key, text, quoted, f"{mean:+.1f} ± {half:.1f}", verdict)


def fact(key: str, text: str, quoted: str, ours: str, holds: Any) -> Claim:
    """A claim that one figure settles."""
    return Claim(key, text, quoted, ours, HOLDS if holds else FAILS)


def verdicts(*claims: Claim, source: str = "Quoted") -> None:
    """The page's last table, which the scorecard repeats."""
    for claim in claims:
        glue(f"verdict.{claim.key}", claim.verdict, display=False)
        glue(f"ours.{claim.key}", claim.ours, display=False)
    rows = {c.text: {source: c.quoted, "Ours": c.ours, "Verdict": c.verdict} for c in claims}
    show(pd.DataFrame.from_dict(rows, orient="index"), key="verdicts")


def choices(trials: pd.DataFrame, key: str) -> None:
    """The scores of a search, and each method's chosen value, glued as `chosen.key.method`."""
    rows = {}
    for method, part in trials.groupby("method", sort=False):
        best = f"{part.value[part.chosen].item():g}"
        glue(_slug("chosen", key, method), best, display=False)
        tried = zip(part.value, part.score, strict=True)
        cells = {f"try {i}": f"{value:g}: {score:.1f}" for i, (value, score) in enumerate(tried, 1)}
        rows[method] = cells | {"chosen": best}
    show(pd.DataFrame.from_dict(rows, orient="index"))
