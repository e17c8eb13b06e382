"""The one rule by which every claim is judged.

A claim says that a mean lies above, or below, a threshold. It holds if the mean's whole 95%
interval lies on that side, and does not hold if the whole interval lies on the other. Otherwise it
cannot be told. A count that has no sampling error is its own interval.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

HOLDS, FAILS, UNTOLD = "holds", "does not hold", "cannot be told"
LEAST_GAIN = 0.5  # points; a smaller gain would not matter


@dataclass(frozen=True)
class Claim:
    key: str
    text: str
    quoted: str
    ours: str
    threshold: str
    verdict: str
    model: str = ""  # if it is not the page's own

    @property
    def answer(self) -> str:
        return {HOLDS: "Yes", FAILS: "No", UNTOLD: "This run cannot tell"}[self.verdict]


def interval(values: Any, comparisons: int = 1) -> tuple[float, float]:
    """The mean, and the half-width of its t-interval, with Bonferroni's correction."""
    values = np.asarray(values, dtype=float)
    if values.size < 2:
        return float(values.mean()), np.inf if values.ndim else 0.0
    quantile = stats.t.ppf(1 - 0.025 / comparisons, len(values) - 1)
    return float(values.mean()), float(quantile * stats.sem(values))


def claim(
    key: str,
    text: str,
    quoted: str,
    values: Any,
    *,
    above: float = LEAST_GAIN,
    below: float | None = None,
    model: str = "",
) -> Claim:
    """Judge independent samples, or one exact number, or a mapping from rivals to samples.

    A claim against several rivals must hold against each, so none is picked by its test score.
    The row shows the comparison that decides.
    """
    rivals = values if isinstance(values, Mapping) else {"": values}
    sign, threshold = (1, above) if below is None else (-1, below)
    found = []
    for rival, each in rivals.items():
        mean, half = interval(each, len(rivals))
        lead = sign * (mean - threshold)
        verdict = HOLDS if lead > half else FAILS if lead <= -half else UNTOLD
        count = f"(n\u00a0=\u00a0{np.size(each)})"
        ours = f"{mean:+.1f} ± {half:.1f} {count}" if np.ndim(each) else f"{mean:.3g}"
        ours += f" against {rival}" if rival else ""
        found.append(([FAILS, UNTOLD, HOLDS].index(verdict), lead, ours, verdict))
    *_, ours, verdict = min(found)
    side = "above" if below is None else "below"
    return Claim(key, text, quoted, ours, f"{side} {threshold:g}", verdict, model)
